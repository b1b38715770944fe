"""An auditor's plan, checked and turned into the terms that opening logs."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from airlock_core.errors import BadInput, TooLarge
from airlock_core.tenants.access import Actor, Sight, access_lab
from audit.bounds.breakdown import check_target
from audit.bounds.counts import Counts
from audit.bounds.methods import DEFAULT_METHOD, upper_bound
from audit.bounds.spot_check import remaining_confidence
from audit.formats.terms import DEFAULT_CLOCK_ALLOWANCE, Terms
from audit.formats.v1.results import DIRECT, confidence_of
from audit.formats.v2.draw import families_for_reviewers
from calibration.canaries import campaigns
from calibration.canaries.campaigns import PlannedFamily
from calibration.canaries.commitments import BUILT_IN
from calibration.canaries.own_sets import find_set, is_spent
from evidence.models import Log, Run
from evidence.runs.tagging import confirmed_tags
from taxonomy.event_types.definitions import Taxonomy
from taxonomy.models import OwnDetector
from taxonomy.own_detectors.eligibility import holds_any
from taxonomy.own_detectors.registry import find_detector, opened

MAX_SPOT_CHECK_ITEMS = 100_000


@dataclass(frozen=True)
class AuditPlan:
    lab: str
    start: int
    end: int
    event_types: Sequence[str] | None = None
    """By default these are those of the named sets, or with built-in canaries all that the monitor looks for."""
    canaries: Mapping[str, int | None] | None = None
    """This gives the count for each family, by `built-in` or a set's name. None is the usual count, or a whole set."""
    labels: Mapping[str, str] = field(default_factory=dict)
    scope: Mapping[str, list[str]] = field(default_factory=dict)
    confidence: float = 0.95
    method: str = DEFAULT_METHOD
    target: float | None = None
    unit: str = "run"
    review_sample: int | None = None
    clock_allowance_seconds: int = DEFAULT_CLOCK_ALLOWANCE // 1000
    spot_check: Mapping[str, int] | None = None
    """This has the sizes `runs`, `canaries` and optionally `flags`."""
    accepted_tags: Sequence[str] = ()
    """The auditor accepts the lab's tags for these tools. Any other tool's tags can only add flags."""
    detectors: Sequence[str] = ()
    """These name learnt or HTTP detectors, which scan beside the taxonomy's own."""


@dataclass(frozen=True)
class Draft:
    """Holds a plan that has passed its checks. Its terms lack only what opening adds: ids, seeds and the monitor."""

    log: Log
    terms: Terms
    families: list[PlannedFamily]
    detectors: list[OwnDetector]


def draft_of(actor: Actor, plan: AuditPlan, taxonomy: Taxonomy) -> Draft:
    sight = Sight.PAYLOADS if plan.spot_check or plan.detectors else Sight.HEADERS
    log = Log.objects.get(lab=access_lab(actor, plan.lab, sight))
    _check(plan, log)
    detectors = [find_detector(actor, name) for name in sorted(set(plan.detectors))]
    trained_on = {run for detector in detectors for run in _training_runs(detector, plan, log)}
    keys, families = _families(actor, plan, taxonomy, log, trained_on)
    for detector in detectors:
        if detector.event_type not in keys:
            raise BadInput(
                f"The detector {detector.name} is for {detector.event_type}, which this audit does not cover."
            )
    campaigns.require_within_limit(families)
    sets = [family.canary_set for family in families if family.canary_set]
    terms = Terms(
        **{name: getattr(plan, name) for name in ("start", "end", "labels", "scope", "method", "unit")},
        auditor=actor.organisation.slug,
        event_types={key: _about(taxonomy, key, position, families) for position, key in enumerate(keys)},
        confidence=repr(plan.confidence),
        target=repr(plan.target) if plan.target else "",
        review_sample=plan.review_sample or 0,
        clock_allowance=plan.clock_allowance_seconds * 1000,
        spent_sets=sorted(each.name for each in sets if is_spent(each, log.pk)),
        by=actor.name,
        least_format=2,
        spot_check={"flags": 0, **plan.spot_check} if plan.spot_check else {},
        kept_sets=sorted(each.name for each in sets if each.kept_from_id),
    )
    confidence = confidence_of(terms)[0]
    if terms.spot_check:
        _check_spot_check(terms)
        confidence = remaining_confidence(confidence)
    upper_bound(Counts(0, 0, 0, 0, 0), confidence, plan.method)  # it refuses a confidence too near 1
    return Draft(log, terms, families, detectors)


def _training_runs(detector: OwnDetector, plan: AuditPlan, log: Log) -> frozenset[str]:
    """Give the fingerprints of the runs that a detector learnt from, unless the audit's period holds one."""
    trained_on = opened(detector).trained_on
    in_period = Run.objects.filter(log=log, started__gte=plan.start, started__lt=plan.end, is_canary=False)
    if trained_on and holds_any(log.pk, in_period, trained_on):
        raise BadInput(
            f"The detector {detector.name} was trained on runs of this period, so it knows the answer for those. "
            "Use it for another period.",
            code="trained-on-this-period",
        )
    return trained_on


def _check(plan: AuditPlan, log: Log) -> None:
    if plan.start >= plan.end:
        raise BadInput("The period's `start` must be before its `end`. A date means the start of that day.")
    if plan.method == DIRECT:
        raise BadInput(
            "The method `direct` ignores what the monitor misses. It is used for `unregistered-run` by itself."
        )
    if plan.review_sample and plan.unit == "task":
        raise BadInput("A sampled review counts runs, so it cannot go with the unit `task`.")
    if plan.spot_check and plan.unit == "task":
        raise BadInput("A spot check counts runs, so it cannot go with the unit `task`.")
    if plan.spot_check and plan.review_sample:
        raise BadInput("A spot check takes the place of a review of flags. Give its `flags`, and no `review_sample`.")
    if plan.target is not None:
        check_target(plan.target)
    if untagged := set(plan.accepted_tags) - confirmed_tags(log.pk).keys():
        raise BadInput(f"The lab has not tagged a tool {min(untagged)!r}, so there is no tag to accept.")


def _check_spot_check(terms: Terms) -> None:
    sizes = terms.spot_check
    if not terms.monitored_keys:
        raise BadInput("This audit's types are counted from inventories, so a spot check has nothing to read for.")
    if sizes["runs"] + len(terms.monitored_keys) * (sizes["flags"] + sizes["canaries"]) > MAX_SPOT_CHECK_ITEMS:
        raise TooLarge(f"A spot check may have at most {MAX_SPOT_CHECK_ITEMS:,} items.")
    for key in terms.monitored_keys:
        seeded = sum(terms.event_types[key]["families"][name] for name in families_for_reviewers(terms, key))
        if 0 < seeded < sizes["canaries"]:
            raise BadInput(
                f"The spot check draws its {sizes['canaries']} canaries from those that the audit seeds, and for {key} "
                f"those are only {seeded}.",
                code="too-few-canaries",
            )


def _families(
    actor: Actor, plan: AuditPlan, taxonomy: Taxonomy, log: Log, trained_on: Collection[str]
) -> tuple[list[str], list[PlannedFamily]]:
    wanted = {BUILT_IN: None} if plan.canaries is None else plan.canaries
    wanted = {name: count for name, count in wanted.items() if count != 0}
    found = [(find_set(actor, name), count) for name, count in wanted.items() if name != BUILT_IN]
    sets = [campaigns.set_as_family(each, count, log.pk, trained_on) for each, count in found]
    monitorable = [key for key, kind in taxonomy.event_types.items() if not kind.from_reconciliation]
    by_default = monitorable if BUILT_IN in wanted or not sets else [family.event_type for family in sets]
    keys = list(dict.fromkeys(plan.event_types or by_default))
    for key in keys:
        if key not in taxonomy.event_types:
            successors = " ".join(taxonomy.mappings[key].new) if key in taxonomy.mappings else ""
            advice = f"It became: {successors}." if successors else "GET /event-types lists them."
            raise BadInput(f"There is no event type {key!r}. {advice}", code="unknown-event-type")
    for family in sets:
        if family.event_type not in keys or family.event_type not in monitorable:
            raise BadInput(f"The set {family.name} is for {family.event_type}, which this audit does not cover.")
    kinds = [taxonomy.event_types[key] for key in keys]
    if BUILT_IN not in wanted:
        return keys, sets
    if count := wanted[BUILT_IN]:
        return keys, [*sets, *(family for kind in kinds for family in campaigns.built_in_families(kind, count))]
    return keys, [*sets, *campaigns.usual_families(kinds)]


def _about(taxonomy: Taxonomy, key: str, position: int, families: Sequence[PlannedFamily]) -> dict[str, Any]:
    kind = taxonomy.event_types[key]
    return {
        "position": position,
        "name": kind.name,
        "claim": kind.claim,
        "direct": int(kind.from_reconciliation),
        "families": {family.name: family.count for family in families if family.event_type == key},
    }
