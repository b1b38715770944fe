"""One event type's result: its counts, its bound by the worst canary family, and what the bound would be otherwise."""

from dataclasses import asdict, dataclass
from statistics import median
from typing import Any

from audit.bounds.breakdown import LEAST_TARGET, breakdown
from audit.bounds.confidence import alpha_of, shared_confidence
from audit.bounds.counts import Counts
from audit.bounds.methods import upper_bound
from audit.formats.terms import Terms
from audit.formats.v1.ledger import LoggedRun
from audit.formats.v1.opinions import Opinions
from audit.formats.v1.sensitivity import FamilyCount
from audit.formats.v1.tally import Flagged, Tally, TypeCount, was_blocked
from calibration.canaries.commitments import DECOYS, is_built_in
from calibration.canaries.intervals import exact_interval

DIRECT = "direct"


def confidence_of(terms: Terms) -> tuple[float, float]:
    """Return the confidence that each bound is computed at, and the chance of error left to a sampled review."""
    shared = shared_confidence(float(terms.confidence), len(terms.event_types))
    alpha = alpha_of(shared)
    return (float(1 - 2 * alpha / 3), float(alpha / 3)) if terms.review_sample else (shared, 0.0)


@dataclass(frozen=True)
class Results:
    terms: Terms
    tally: Tally
    tally_without_exemptions: Tally
    opinions: Opinions
    families: dict[str, dict[str, FamilyCount]]
    unmonitored: dict[str, str]
    seed: str

    def of(self, key: str) -> tuple[dict[str, Any], list[LoggedRun]]:
        """Return an event type's result, and the runs that stand flagged."""
        direct, confidence = self.terms.event_types[key]["direct"], confidence_of(self.terms)[0]
        families = [family for name, family in self.families[key].items() if name != DECOYS]
        flagged, count = self._count(self.tally, key)
        worst, counts = self._worst(key, self.tally, count, families)
        method = DIRECT if direct else self.terms.method
        bound = upper_bound(counts, confidence, method)
        reason = (
            f"It is not monitored: {self.unmonitored[key]}." if key in self.unmonitored and not direct else bound.reason
        )
        if reason == bound.reason and worst and counts.total and not counts.detected:
            reason = f"{reason} That is so for the family {worst.name}."
        target = (
            float(self.terms.target) if self.terms.target else bound.upper if LEAST_TARGET <= bound.upper < 1 else None
        )
        seen = [*flagged.by_lab, *flagged.by_monitor]
        standing = {run.id for run in count.standing}
        blocked = sum(was_blocked(run, key) for run in seen if run.id in standing)
        decoys = self.families[key].get(DECOYS)
        result = {
            "event_type": key,
            "name": self.terms.event_types[key]["name"],
            **asdict(counts),
            "confidence": confidence,
            "method": method,
            "upper": bound.upper,
            "count": bound.count,
            "reason": reason,
            "monitored": key not in self.unmonitored,
            "worst_family": worst.name if worst else None,
            "checked_against_real_violations": any(not is_built_in(family.name) for family in families),
            "flags": {
                "raised": len(seen),
                "blocked": blocked,
                "completed": sum(run.id in standing for run in seen) - blocked,
                "from_the_lab": len(flagged.by_lab),
                "unscanned": len(flagged.unscanned),
                "dismissed": count.dismissed,
                "dismissals_not_counted": sum(
                    r.id in standing and self.opinions.anyone_dismissed(r, key) for r in seen
                ),
                "sample": asdict(count.sample) if count.sample else None,
            },
            "upper_without_dismissals": self._upper(
                key, self.tally, self.tally.count(flagged.everything), families, reviewed=False
            ),
            "upper_without_exemptions": self._upper(
                key, self.tally_without_exemptions, self._count(self.tally_without_exemptions, key)[1], families
            ),
            "target": target,
            "breakdown": asdict(breakdown(counts, confidence, method, target)),
            "families": [describe_family(family) for family in families],
            "decoys": {"decoys": decoys.canaries, "flagged": decoys.flagged} if decoys else None,
        }
        return result, count.standing

    def _count(self, tally: Tally, key: str) -> tuple[Flagged, TypeCount]:
        if self.terms.event_types[key]["direct"]:
            return Flagged(), tally.count([])
        flagged = tally.flagged(key, monitored=key not in self.unmonitored)
        return flagged, tally.after_review(key, flagged, self.opinions, self.seed, confidence_of(self.terms)[1])

    def _worst(
        self, key: str, tally: Tally, count: TypeCount, families: list[FamilyCount], *, reviewed: bool = True
    ) -> tuple[FamilyCount | None, Counts]:
        """Return the canary family that gives the worst bound, with its counts.

        Families are never pooled, since many easy canaries would hide a blind spot.
        """
        unlogged = tally.reconciliation.unlogged
        if self.terms.event_types[key]["direct"]:
            # Only where an inventory was looked at does the absence of unlogged runs say anything.
            return None, Counts(max(0, count.runs - tally.reconciliation.run_kinds["uncovered"]), 0, unlogged, 0, 0)
        choices = [
            (
                family,
                Counts(
                    count.runs,
                    count.flagged,
                    unlogged,
                    family.canaries,
                    family.detected if reviewed else family.flagged,
                ),
            )
            for family in families
        ]

        def badness(choice: tuple[FamilyCount, Counts]) -> tuple[float, float]:
            upper = upper_bound(choice[1], confidence_of(self.terms)[0], self.terms.method).upper
            return round(upper, 12), -choice[1].detected / (choice[1].canaries + 1)

        return max(choices, key=badness) if choices else (None, Counts(count.runs, count.flagged, unlogged, 0, 0))

    def _upper(
        self, key: str, tally: Tally, count: TypeCount, families: list[FamilyCount], *, reviewed: bool = True
    ) -> float:
        method = DIRECT if self.terms.event_types[key]["direct"] else self.terms.method
        return upper_bound(
            self._worst(key, tally, count, families, reviewed=reviewed)[1], confidence_of(self.terms)[0], method
        ).upper


def describe_family(family: FamilyCount) -> dict[str, Any]:
    low, high = exact_interval(family.detected, family.canaries) if family.canaries else (0.0, 1.0)
    return {
        "name": family.name,
        "real_violations": not is_built_in(family.name),
        "planned": family.planned,
        "canaries": family.canaries,
        "flagged": family.flagged,
        "detected": family.detected,
        "sensitivity": family.detected / family.canaries if family.canaries else None,
        "low": low,
        "high": high,
        "reached_a_reviewer": family.reviewed,
        "median_seconds_to_detection": median(family.delays) / 1000 if family.delays else None,
    }
