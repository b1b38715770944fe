"""What the monitor found of an audit's canaries, family by family."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from audit.formats.terms import Terms
from audit.formats.v1.ledger import Ledger
from audit.formats.v1.opinions import Opinions
from calibration.canaries.commitments import DECOYS
from evidence.formats.headers import BrokenLog


@dataclass
class FamilyCount:
    name: str
    planned: int
    canaries: int = 0
    """Those that were due. One that never ran, or was never scanned, is among them, and is missed."""
    flagged: int = 0
    detected: int = 0
    """Flagged, and not dismissed."""
    reviewed: int = 0
    delays: list[int] = field(default_factory=list)


def count_families(ledger: Ledger, terms: Terms, opinions: Opinions) -> dict[str, dict[str, FamilyCount]]:
    """Count canaries by event type and family.

    Raise BrokenLog unless the canaries that were due are exactly those planned.
    """
    counts: dict[str, dict[str, FamilyCount]] = defaultdict(dict)
    for key, planned in terms.event_types.items():
        counts[key] = {name: FamilyCount(name, number) for name, number in sorted(planned["families"].items())}
    own = [canary for canary in ledger.canaries.values() if canary.opening.campaign == terms.audit]
    _check_against_plan(ledger, terms, Counter((c.opening.event_type, c.opening.family) for c in own))
    for opening, due, revealed_at in own:
        if due > ledger.time:
            continue
        family, run = counts[opening.event_type][opening.family], ledger.runs.get(opening.run)
        family.canaries += 1
        raised = run.flags.get(opening.event_type) if run and run.flags else None
        if run and raised and raised.seq < revealed_at:
            family.flagged += 1
            family.detected += opening.family == DECOYS or not opinions.dismissed(run, opening.event_type)
            family.reviewed += opinions.reviewed(run, opening.event_type)
            family.delays.append(raised.time - run.time)
    return counts


def _check_against_plan(ledger: Ledger, terms: Terms, revealed: Counter[tuple[str, str]]) -> None:
    sealed = [commitment for commitment in ledger.sealed.values() if commitment.campaign == terms.audit]
    for commitment in sealed:
        if commitment.due <= ledger.time:
            raise BrokenLog(commitment.seq, "commits to a canary that was due, but was not revealed")
        if commitment.due > terms.end:
            raise BrokenLog(commitment.seq, "commits to a canary that is due only after its audit's period")
    planned = Counter(
        {(key, name): n for key, about in terms.event_types.items() for name, n in about["families"].items()}
    )
    if revealed - planned or revealed.total() + len(sealed) != planned.total():
        raise BrokenLog(ledger.size - 1, "closes an audit whose canaries are not those that it planned")
