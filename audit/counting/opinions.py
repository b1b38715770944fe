"""Which dismissals count.

One does if a review-only member or key gave it, after the run's last entry, while the canaries around that run were
still hidden. A flag falls only if no opinion that counts confirms it. A real flag also stands on any other
confirmation; a canary's does not, or someone who can tell canaries apart could rescue them.
"""

from bisect import bisect

from audit.counting.ledger import Ledger, LoggedRun
from evidence.formats.headers import Kind


class Opinions:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        reveals = sorted({canary.seq for canary in ledger.canaries.values() if canary.opening.campaign == ledger.audit})
        cuts = [header["seq"] for header in ledger.kept[Kind.REPORT_CUT] if header["facts"]["audit"] == ledger.audit]
        self._closings = sorted([*reveals, *cuts, ledger.size])
        some_hidden = any(commitment.campaign == ledger.audit for commitment in ledger.sealed.values())
        self._last_blind = ledger.size if some_hidden else reveals[-1] if reveals else self._closings[0]

    def reviewed(self, run: LoggedRun, event_type: str) -> bool:
        return (run.id, event_type) in self._ledger.opinions

    def anyone_dismissed(self, run: LoggedRun, event_type: str) -> bool:
        return any(opinion.dismissed for opinion in self._ledger.opinions.get((run.id, event_type), ()))

    def dismissed(self, run: LoggedRun, event_type: str) -> bool:
        given = self._ledger.opinions.get((run.id, event_type))
        if not given:
            return False
        after = max(member.content_seq for member in run.tree)
        before = min(self._last_blind, self._closings[bisect(self._closings, run.seq)])
        counting = {
            opinion.by: opinion.dismissed for opinion in given if opinion.blind and after < opinion.seq < before
        }
        if not counting or not all(counting.values()):
            return False
        latest = {opinion.by: opinion.dismissed for opinion in given}
        return run.id in self._ledger.canaries or all(latest.values())
