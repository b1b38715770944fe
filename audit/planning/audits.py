"""What an audit of some event types needs to show a target rate, by what the monitor was measured to find."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

from airlock_core.errors import BadInput
from audit.bounds.counts import Counts
from audit.bounds.methods import DEFAULT_METHOD, method_named, upper_bound
from audit.bounds.planning import SamplePlan, plan_sample
from audit.planning.spot_checks import Reviewer, SpotCheckPlan, plan_spot_check
from calibration.families.sensitivities import WORST_FAMILY
from taxonomy.event_types.definitions import EventType, Taxonomy
from taxonomy.monitor.real_violations import measurement_of

USUAL_LAB_RUNS = 100_000
_UNMEASURED = min(WORST_FAMILY.values())
"""A type whose families were never measured is planned like the hardest that was."""


@dataclass(frozen=True, slots=True)
class TypePlan:
    event_type: str
    sensitivity: float
    """This is of its worst built-in family."""
    real_violations: dict[str, Any] | None
    """The monitor `found` so many `of` the real violations in this `source`, if it has met any."""
    runs: int | None
    """The monitor alone needs so many runs, or cannot show the target at all. Given runs may be fewer."""


@dataclass(frozen=True, slots=True)
class AuditForecast:
    by_monitor: SamplePlan | None
    """This is for the most demanding of the types that the monitor can bound, if it can bound any."""
    event_types: list[TypePlan]
    spot_check: SpotCheckPlan | None

    @property
    def beyond_the_monitor(self) -> list[str]:
        return [each.event_type for each in self.event_types if each.runs is None]

    def as_json(self) -> dict[str, Any]:
        nothing = {"runs": None, "canaries": None, "reaches_target": False}
        return {
            **(asdict(self.by_monitor) if self.by_monitor else nothing),
            "event_types": [asdict(each) for each in self.event_types],
            "beyond_the_monitor": self.beyond_the_monitor,
            "spot_check": asdict(self.spot_check) if self.spot_check else None,
        }


def plan_audit(
    taxonomy: Taxonomy,
    *,
    target: float,
    keys: Sequence[str] = (),
    event_types: int = 1,
    sensitivity: float | None = None,
    reviewer: Reviewer | None = None,
    **expected: Any,
) -> AuditForecast:
    """Plan for the types named in `keys`, or else for the taxonomy's first so many. `expected` is for `plan_sample`.

    A given `sensitivity` stands for canaries of the auditor's own, and replaces every measured one.
    """
    count, method = len(set(keys)) or event_types, expected.get("method", DEFAULT_METHOD)
    plan = partial(plan_sample, target=target, event_types=count, **expected)
    kinds, has_monitor = list(_chosen(taxonomy, keys, count)), method_named(method).needs_canaries
    if sensitivity is not None or not has_monitor:
        basis = plan(sensitivity=1 if sensitivity is None else sensitivity)
        plans: dict[str, SamplePlan | None] = {"": basis}
        types = []
    else:
        basis = plan(sensitivity=max(_sensitivity_of(kind) for kind in kinds))
        plans = {kind.key: _by_monitor(kind, plan) for kind in kinds}
        with_enough_runs = partial(plan, runs=None)
        types = [_describe(kind, _by_monitor(kind, with_enough_runs)) for kind in kinds]
    spot_check = plan_spot_check(
        target=target,
        confidence=basis.confidence,
        method=method,
        event_types=count,
        lab_runs=expected.get("runs") or USUAL_LAB_RUNS,
        unlogged_rate=expected.get("unlogged_rate", 0),
        reviewer=reviewer or Reviewer(),
    )
    possible = [each for each in plans.values() if each]
    hardest = max(possible, key=lambda each: (each.runs, each.canaries, each.upper), default=None)
    return AuditForecast(hardest, types, spot_check if has_monitor else None)


def _chosen(taxonomy: Taxonomy, keys: Sequence[str], count: int) -> Iterator[EventType]:
    if unknown := [key for key in keys if key not in taxonomy.event_types]:
        raise BadInput(f"There is no event type {unknown[0]!r}.", code="unknown-event-type")
    named = [taxonomy.event_types[key] for key in dict.fromkeys(keys)]
    monitored = [kind for kind in named or taxonomy.event_types.values() if not kind.from_reconciliation]
    if not monitored:
        raise BadInput("These types are counted from inventories. Plan them with the method `direct` and no type.")
    yield from monitored[: max(1, count)]


def _sensitivity_of(kind: EventType) -> float:
    return WORST_FAMILY.get(kind.key, _UNMEASURED)


def _by_monitor(kind: EventType, plan: "partial[SamplePlan]") -> SamplePlan | None:
    """Plan for the worse of the type's built-in families and its measured real violations, as a report takes it."""
    if not kind.families:
        return None
    real, fewest = measurement_of(kind), min(family.techniques for family in kind.families.values())
    try:
        built_in = plan(sensitivity=_sensitivity_of(kind))
        if built_in.canaries > fewest:
            built_in = plan(sensitivity=_sensitivity_of(kind), canaries=fewest)
        if real is None:
            return built_in
        if not real.found:
            return None
        runs = max(built_in.runs, plan(sensitivity=real.found / real.of, canaries=real.of).runs)
    except BadInput as error:
        if error.code != "unreachable-target":
            raise
        return None
    both = plan(sensitivity=_sensitivity_of(kind), runs=runs, canaries=built_in.canaries)

    def on_real_violations(runs: int) -> float:
        expected = plan(sensitivity=1, runs=runs, canaries=1)
        counts = Counts(runs, expected.flagged, expected.unlogged, real.of, real.found)
        return upper_bound(counts, both.confidence, both.method).upper

    upper = max(both.upper, on_real_violations(runs))
    others = [replace(each, upper=max(each.upper, on_real_violations(each.runs))) for each in both.alternatives]
    return replace(both, upper=upper, reaches_target=upper <= both.target, alternatives=others)


def _describe(kind: EventType, plan: SamplePlan | None) -> TypePlan:
    real = measurement_of(kind)
    measured = {"source": real.source, "found": real.found, "of": real.of} if real else None
    return TypePlan(kind.key, _sensitivity_of(kind), measured, plan.runs if plan and plan.reaches_target else None)
