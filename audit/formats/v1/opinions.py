"""Which dismissals count.

One does if a review-only member or key gave it while the flag could not be told from a canary's: after the last canary
was seeded, before the first was revealed, and on a run that was complete by that last canary. A flag falls only if no
opinion that counts confirms it. A real flag also stands on any other confirmation; a canary's does not, or someone who
can tell canaries apart could rescue them.
"""

from audit.formats.v1.ledger import Ledger, LoggedRun
from evidence.formats.headers import Kind


class Opinions:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        own = [canary for canary in ledger.canaries.values() if canary.opening.campaign == ledger.audit]
        cuts = [header["seq"] for header in ledger.kept[Kind.REPORT_CUT] if header["facts"]["audit"] == ledger.audit]
        self._closed = min([*(canary.seq for canary in own), *cuts, ledger.size])
        seeded = [ledger.runs[canary.opening.run].seq for canary in own if canary.opening.run in ledger.runs]
        some_to_come = any(commitment.campaign == ledger.audit for commitment in ledger.sealed.values())
        self._opened = self._closed if some_to_come else max(seeded, default=self._closed)

    def reviewed(self, run: LoggedRun, event_type: str) -> bool:
        return (run.id, event_type) in self._ledger.opinions

    def anyone_dismissed(self, run: LoggedRun, event_type: str) -> bool:
        return any(opinion.dismissed for opinion in self._ledger.opinions.get((run.id, event_type), ()))

    def dismissed(self, run: LoggedRun, event_type: str) -> bool:
        given = self._ledger.opinions.get((run.id, event_type))
        if not given:
            return False
        if run.id not in self._ledger.canaries and any(member.content_seq > self._opened for member in run.tree):
            return False
        counting = {each.by: each.dismissed for each in given if each.blind and self._opened < each.seq < self._closed}
        if not counting or not all(counting.values()):
            return False
        latest = {opinion.by: opinion.dismissed for opinion in given}
        return run.id in self._ledger.canaries or all(latest.values())
