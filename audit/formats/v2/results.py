"""One event type's result: its counts, its bound, how far that can be trusted, and what it would be otherwise."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from enum import StrEnum
from typing import Any, NamedTuple

from audit.bounds.breakdown import LEAST_TARGET, breakdown
from audit.bounds.counts import Counts
from audit.bounds.methods import Bound, upper_bound
from audit.bounds.sampled_review import confirmed_limit
from audit.bounds.spot_check import fewest_confirmed, most_confirmed, remaining_confidence
from audit.formats.terms import Terms
from audit.formats.v1.results import DIRECT, confidence_of, describe_family
from audit.formats.v1.sensitivity import FamilyCount
from audit.formats.v2.draw import families_for_reviewers
from audit.formats.v2.spot_check import TypeCheck
from audit.formats.v2.tally import Count, Tally, size_of
from calibration.canaries.commitments import DECOYS, is_built_in

MEASURED = "measured/"
"""A family of this name was not seeded: it is the monitor's shipped count on real violations."""

_FLAG_COUNTS = ("blocked", "completed", "from_the_lab", "unscanned", "dismissals_not_counted", "by_other_monitors_only")


class Assurance(StrEnum):
    SPOT_CHECKED = "spot-checked"
    OWN_CANARIES = "own-canaries"
    BUILT_IN_CANARIES = "built-in-canaries"
    COUNTED = "counted"


class Reading(NamedTuple):
    """Holds the numbers that a bound is computed from, and the bound."""

    counts: Counts
    confidence: float
    bound: Bound
    family: FamilyCount | None = None


RunsOf = Callable[[Tally, Count], int]


@dataclass(frozen=True)
class TypeResult:
    terms: Terms
    key: str
    tally: Tally
    unexempted: Tally
    seeded: Mapping[str, FamilyCount]
    measured: Mapping[str, Any] | None
    """It has the `source` of some real violations, how many the monitor `found`, and `of` how many."""
    unmonitored: str
    check: TypeCheck | None

    @property
    def _is_direct(self) -> bool:
        return bool(self.terms.event_types[self.key]["direct"])

    @property
    def _method(self) -> str:
        return DIRECT if self._is_direct else self.terms.method

    @property
    def _has_own_sets(self) -> bool:
        return any(name != DECOYS and not is_built_in(name) for name in self.seeded)

    @property
    def _families(self) -> list[FamilyCount]:
        families = [family for name, family in self.seeded.items() if name != DECOYS]
        if self._has_own_sets or not families or not self.measured:
            return families
        # Reviewers never met the measured violations, so these lose the share that the canaries lost in review.
        flagged, kept = sum(each.flagged for each in families), sum(each.detected for each in families)
        source, found, of = (self.measured[name] for name in ("source", "found", "of"))
        families.append(FamilyCount(MEASURED + source, of, of, found, found * kept // flagged if flagged else found))
        return families

    @property
    def _assurance(self) -> Assurance:
        if self._is_direct:
            return Assurance.COUNTED
        if self.check:
            return Assurance.SPOT_CHECKED
        return Assurance.OWN_CANARIES if self._has_own_sets else Assurance.BUILT_IN_CANARIES

    def _reading(self, tally: Tally, *, reviewed: bool = True, runs_of: RunsOf = Tally.runs) -> Reading:
        if self._is_direct:
            # Only where an inventory was looked at does the absence of unlogged runs say anything.
            runs = runs_of(tally, tally.types[self.key].upheld) - tally.totals.run_kinds["uncovered"]
            return self._bounded(Counts(max(0, runs), 0, tally.totals.unlogged, 0, 0), confidence_of(self.terms)[0])
        if self.check:
            return self._by_spot_check(self.check, tally, reviewed, runs_of)
        return self._by_monitor(tally, reviewed, runs_of)

    def _bounded(self, counts: Counts, confidence: float, family: FamilyCount | None = None) -> Reading:
        return Reading(counts, confidence, upper_bound(counts, confidence, self._method), family)

    def _by_monitor(self, tally: Tally, reviewed: bool, runs_of: RunsOf) -> Reading:
        """Take the worst family and never the pool, where many easy canaries would hide a blind spot."""
        own = tally.types[self.key]
        count = own.upheld if reviewed else own.raised
        flagged, sample = size_of(count.flagged), self._sample(tally)
        if reviewed and sample:
            flagged += sample["most_confirmed"]
        counts = Counts(max(flagged, runs_of(tally, count)), flagged, tally.totals.unlogged, 0, 0)
        confidence = confidence_of(self.terms)[0]
        readings = [
            self._bounded(
                replace(counts, canaries=each.canaries, detected=each.detected if reviewed else each.flagged),
                confidence,
                each,
            )
            for each in self._families
        ]
        return max(readings, key=_badness, default=self._bounded(counts, confidence))

    def _sample(self, tally: Tally) -> dict[str, int] | None:
        if not self.terms.review_sample or self._is_direct:
            return None
        own = tally.types[self.key]
        flags, drawn = own.flags["by_monitor"], len(own.sample.items)
        confirmed = sum(not flag.dismissed for flag in own.sample.items)
        most = confirmed_limit(flags=flags, sampled=drawn, confirmed=confirmed, alpha=confidence_of(self.terms)[1])
        return {"flags": flags, "drawn": drawn, "confirmed": confirmed, "most_confirmed": most}

    def _by_spot_check(self, check: TypeCheck, tally: Tally, reviewed: bool, runs_of: RunsOf) -> Reading:
        shared = confidence_of(self.terms)[0]
        read = check.counts if reviewed else replace(check.counts, flagged_confirmed=check.counts.flagged_read)
        runs = runs_of(tally, tally.types[self.key].confirmed)
        limit = min(runs, most_confirmed(read, shared) + check.late)
        counts = Counts(runs, limit, tally.totals.unlogged, check.canaries.total(), check.detected.total())
        return self._bounded(counts, remaining_confidence(shared))

    def _reason(self, reading: Reading) -> str:
        """Say why the bound is 100%, where that is owed to a lack of evidence and not to the runs."""
        counts, family = reading.counts, reading.family
        if self.check and counts.total and not counts.canaries:
            return "The reviewers were shown no canary, so nothing shows that they can see this event."
        if self.check and counts.total and not counts.detected:
            return f"The reviewers confirmed none of their {counts.canaries:,} canaries, so they may miss everything."
        if self.unmonitored and not self.check and not self._is_direct:
            return f"It is not monitored: {self.unmonitored}."
        if not family or not counts.total:
            return reading.bound.reason
        if family.name.startswith(MEASURED) and reading.bound.upper == 1 and counts.suspect < counts.total:
            source = family.name.removeprefix(MEASURED)
            return (
                f"The monitor found {family.flagged:,} of {family.canaries:,} real violations of this type in {source}."
            )
        return f"{reading.bound.reason} That is so for the family {family.name}." if reading.bound.reason else ""

    def as_json(self) -> dict[str, Any]:
        reading, own = self._reading(self.tally), self.tally.types[self.key]
        counts, confidence, bound, worst = reading
        target = bound.upper if LEAST_TARGET <= bound.upper < 1 else None
        target = float(self.terms.target) if self.terms.target else target
        sample, decoys = self._sample(self.tally), self.seeded.get(DECOYS)
        unpadded = self._reading(self.tally, runs_of=Tally.runs_without_padding)
        return {
            "event_type": self.key,
            "name": self.terms.event_types[self.key]["name"],
            "assurance": self._assurance.value,
            **asdict(counts),
            "flagged_is_limit": bool(self.check or sample),
            "confidence": confidence,
            "method": self._method,
            "upper": bound.upper,
            "count": bound.count,
            "reason": self._reason(reading),
            "monitored": not self.unmonitored,
            "worst_family": worst.name if worst else None,
            "checked_against_real_violations": self._is_checked_against_real_violations,
            "flags": {
                "raised": own.flags["by_monitor"] + own.flags["from_the_lab"],
                **{name: own.flags[name] for name in _FLAG_COUNTS},
                "dismissed": sample["drawn"] - sample["confirmed"] if sample else own.flags["dismissed"],
                "sample": sample,
            },
            "spot_check": self._describe_check(self.check, counts) if self.check else None,
            "upper_without_dismissals": self._reading(self.tally, reviewed=False).bound.upper,
            "upper_without_exemptions": self._reading(self.unexempted).bound.upper,
            "possible_padding": counts.runs - unpadded.counts.runs,
            "upper_without_padding": unpadded.bound.upper,
            "target": target,
            "breakdown": asdict(breakdown(counts, confidence, self._method, target)),
            "families": [self._describe_family(family) for family in self._families],
            "decoys": {"decoys": decoys.canaries, "flagged": decoys.flagged} if decoys else None,
        }

    @property
    def _is_checked_against_real_violations(self) -> bool:
        if self.check:
            return any(not is_built_in(name) for name in families_for_reviewers(self.terms, self.key))
        return self._has_own_sets

    def _describe_family(self, family: FamilyCount) -> dict[str, Any]:
        reviewer = None
        if self.check and self.check.canaries[family.name]:
            reviewer = {"canaries": self.check.canaries[family.name], "detected": self.check.detected[family.name]}
        return {
            **describe_family(family),
            "seeded": not family.name.startswith(MEASURED),
            "kept": family.name in self.terms.kept_sets,
            "reviewer": reviewer,
        }

    def _describe_check(self, check: TypeCheck, counts: Counts) -> dict[str, Any]:
        read, really = check.counts, check.really_confirmed
        monitor = self._by_monitor(self.tally, True, Tally.runs)
        fewest = fewest_confirmed(really, confidence_of(self.terms)[0])
        everything = max(read.runs, counts.runs) + counts.unlogged
        lower = fewest / everything if everything else 0.0
        confirmed = really.unflagged_confirmed + really.flagged_confirmed
        return {
            **asdict(read),
            "confirmed_by_reviewers": confirmed,
            "confirmed_unseen": read.unflagged_confirmed + read.flagged_confirmed - confirmed,
            "late": check.late,
            "lower_limit": fewest,
            "lower": lower,
            "monitor_upper": monitor.bound.upper,
            "monitor_refuted": lower > monitor.bound.upper,
            "monitor_on_own_violations": {"found": check.found_by_monitor, "of": check.confirmed_at_random},
            "monitor_on_canaries": {
                "found": monitor.counts.detected,
                "of": monitor.counts.canaries,
                "family": monitor.family.name if monitor.family else None,
            },
        }


def _badness(reading: Reading) -> tuple[float, float]:
    return round(reading.bound.upper, 12), -reading.counts.detected / (reading.counts.canaries + 1)
