"""An audit's life up to its report: opening it, seeding and scanning for it, and filling its review queue."""

import secrets
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Count, Max, Q, QuerySet

from airlock_core import clock
from airlock_core.errors import BadInput
from airlock_core.models import Kind as OrganisationKind
from airlock_core.models import new_id
from airlock_core.operations.task_queue import enqueue
from airlock_core.tenants.access import Actor, Sight, access_lab, one_of, visible_labs
from airlock_core.tenants.quotas import Quota, charge
from audit.bounds.breakdown import check_target
from audit.bounds.counts import Counts
from audit.bounds.methods import DEFAULT_METHOD, upper_bound
from audit.formats.terms import DEFAULT_CLOCK_ALLOWANCE, Terms, draw, hash_of_seed
from audit.formats.v1.results import DIRECT, confidence_of
from audit.models import Audit, AuditState
from calibration.canaries import campaigns
from calibration.canaries.campaigns import PlannedFamily
from calibration.canaries.commitments import BUILT_IN, DECOYS
from calibration.canaries.own_sets import find_set, is_spent
from calibration.canaries.seeding import seed_due
from calibration.models import Campaign, Canary
from evidence.formats.headers import Kind
from evidence.log.appending import appending
from evidence.log.reading import open_entry
from evidence.models import Log, Mode, Run
from evidence.runs.erasure import lock_period
from evidence.runs.reading import with_labels
from taxonomy.event_types.definitions import Taxonomy
from taxonomy.event_types.versions import taxonomy_of
from taxonomy.models import ReviewQueue
from taxonomy.review.flag_queue import add_items
from taxonomy.scans import scanning


@dataclass(frozen=True)
class AuditPlan:
    lab: str
    start: int
    end: int
    event_types: Sequence[str] | None = None
    """By default those of the named canary sets, or with built-in canaries every type that the monitor looks for."""
    canaries: Mapping[str, int] | None = None
    labels: Mapping[str, str] = field(default_factory=dict)
    scope: Mapping[str, list[str]] = field(default_factory=dict)
    confidence: float = 0.95
    method: str = DEFAULT_METHOD
    target: float | None = None
    unit: str = "run"
    review_sample: int | None = None
    clock_allowance_seconds: int = DEFAULT_CLOCK_ALLOWANCE // 1000


def visible_audits(actor: Actor) -> QuerySet[Audit]:
    audits = Audit.objects.filter(log__lab__in=visible_labs(actor, Sight.HEADERS)).select_related(
        "log", "auditor", "monitor"
    )
    return audits.filter(auditor=actor.organisation) if actor.organisation.kind == OrganisationKind.AUDITOR else audits


def access_audit(actor: Actor, audit_id: str) -> Audit:
    return one_of(visible_audits(actor), "audit", pk=audit_id)


def terms_of(audit: Audit) -> Terms:
    return Terms(**audit.terms)


def retention_holder(audit_id: str) -> str:
    return f"audit {audit_id}"


def open_audit(actor: Actor, plan: AuditPlan) -> Audit:
    """The plan is logged before anything is looked at, with the taxonomy, monitor and tags that it pins."""
    log = Log.objects.get(lab=access_lab(actor, plan.lab, Sight.HEADERS))
    _check(plan)
    audit_id, seed = new_id(), secrets.token_hex()
    monitor = scanning.current_monitor(log.pk)
    keys, families = _families(actor, plan, taxonomy := taxonomy_of(monitor.version))
    with appending(log.pk) as appender:
        charge(actor.organisation.pk, Quota.AUDITS)
        kind = campaigns.kind_for(plan.end, appender.time)
        terms = Terms(
            **{name: getattr(plan, name) for name in ("start", "end", "labels", "scope", "method", "unit")},
            audit=audit_id,
            auditor=actor.organisation.slug,
            event_types={key: _about(taxonomy, key, position, families) for position, key in enumerate(keys)},
            confidence=repr(plan.confidence),
            target=repr(plan.target) if plan.target else "",
            review_sample=plan.review_sample or 0,
            seed_hash=hash_of_seed(seed),
            clock_allowance=plan.clock_allowance_seconds * 1000,
            monitor=monitor.seq,
            campaign=kind.value,
            spent_sets=sorted(f.name for f in families if f.canary_set and is_spent(f.canary_set, log.pk)),
            by=actor.name,
        )
        upper_bound(Counts(0, 0, 0, 0, 0), confidence_of(terms)[0], plan.method)  # refuses a confidence too near 1
        seq = appender.append(Kind.AUDIT_OPENED, terms.as_facts())
        named = {"id": audit_id, "monitor": monitor, "auditor": actor.organisation}
        audit = Audit.objects.create(**named, log=log, terms=terms.as_facts(), seq=seq, seed=seed)
        ReviewQueue.objects.create(**named)
        lock_period(log.pk, retention_holder(audit_id), plan.start, plan.end)
        period = {"start": plan.start, "end": plan.end}
        campaigns.start_campaign(
            appender, audit_id, kind=kind, monitor=monitor, labels=plan.labels, families=families, **period
        )
        enqueue("audit.tasks.advance_audit", audit_id)
    return audit


def _check(plan: AuditPlan) -> None:
    if plan.start >= plan.end:
        raise BadInput("The period's `start` must be before its `end`.")
    if plan.method == DIRECT:
        raise BadInput(
            "The method `direct` ignores what the monitor misses. It is used for `unregistered-run` by itself."
        )
    if plan.review_sample and plan.unit == "task":
        raise BadInput("A sampled review counts runs, so it cannot go with the unit `task`.")
    if plan.target is not None:
        check_target(plan.target)


def _families(actor: Actor, plan: AuditPlan, taxonomy: Taxonomy) -> tuple[list[str], list[PlannedFamily]]:
    wanted = {BUILT_IN: campaigns.DEFAULT_CANARIES} if plan.canaries is None else plan.canaries
    sets = [campaigns.set_as_family(find_set(actor, name), n) for name, n in wanted.items() if name != BUILT_IN and n]
    monitorable = [key for key, kind in taxonomy.event_types.items() if not kind.from_reconciliation]
    by_default = monitorable if wanted.get(BUILT_IN) or not sets else [family.event_type for family in sets]
    keys = list(dict.fromkeys(plan.event_types or by_default))
    for key in keys:
        if key not in taxonomy.event_types:
            successors = " ".join(taxonomy.mappings[key].new) if key in taxonomy.mappings else ""
            advice = f"It became: {successors}." if successors else "GET /event-types lists them."
            raise BadInput(f"There is no event type {key!r}. {advice}", code="unknown-event-type")
    for family in sets:
        if family.event_type not in keys or family.event_type not in monitorable:
            raise BadInput(f"The set {family.name} is for {family.event_type}, which this audit does not cover.")
    built_in = [
        campaigns.built_in_families(taxonomy.event_types[key], wanted[BUILT_IN]) for key in keys if wanted.get(BUILT_IN)
    ]
    return keys, [*sets, *(family for families in built_in for family in families)]


def _about(taxonomy: Taxonomy, key: str, position: int, families: Sequence[PlannedFamily]) -> dict[str, Any]:
    kind = taxonomy.event_types[key]
    planned = {family.name: family.count for family in families if family.event_type == key}
    return {
        "position": position,
        "name": kind.name,
        "claim": kind.claim,
        "direct": int(kind.from_reconciliation),
        "families": planned,
    }


def runs_in_period(audit: Audit) -> QuerySet[Run]:
    return Run.objects.filter(log=audit.log_id, started__gte=audit.terms["start"], started__lt=audit.terms["end"])


def best_bounds(audit: Audit) -> dict[str, float]:
    """What the plan could show of the runs logged so far, if none were flagged and every canary were found."""
    terms = terms_of(audit)
    runs = with_labels(runs_in_period(audit), terms.labels).filter(is_canary=False, root_id=None).count()
    bounds = {}
    for key in terms.keys:
        about = terms.event_types[key]
        fewest = min((n for name, n in about["families"].items() if name != DECOYS), default=0)
        method = DIRECT if about["direct"] else terms.method
        bounds[key] = upper_bound(Counts(runs, 0, 0, fewest, fewest), confidence_of(terms)[0], method).upper
    return bounds


def progress_of(audit: Audit) -> dict[str, int]:
    return Canary.objects.filter(campaign=audit.id).aggregate(planned=Count("pk"), seeded=Count("pk", Q(seeded=True)))


def state_of(audit: Audit) -> AuditState:
    if audit.reports.exclude(bundle=None).exists():
        return AuditState.REPORTED
    if _is_stalled(audit):
        return AuditState.STALLED
    return AuditState.SEEDING if has_work(audit) or _unseeded(audit).exists() else AuditState.READY


def _is_stalled(audit: Audit) -> bool:
    """Tell whether runs or canaries wait for a monitor that cannot run."""
    if scanning.can_run(audit.monitor):
        return False
    return _unseeded(audit).exists() or scanning.runs_wait(audit.monitor, live_before=_live_before(audit))


def _unseeded(audit: Audit) -> QuerySet[Canary]:
    return Canary.objects.filter(campaign=audit.id, seed_at__isnull=False)


def _live_before(audit: Audit, *, closing: bool = False) -> int | None:
    """A run that is still live is scanned as it stands once the period is over, and not with each of its calls."""
    end = audit.terms["end"]
    return end if closing or end <= clock.now() or not _unseeded(audit).exists() else None


def _latest_flag(audit: Audit) -> int:
    return audit.monitor.flags.aggregate(latest=Max("seq"))["latest"] or 0


def has_work(audit: Audit) -> bool:
    if _unseeded(audit).filter(seed_at__lte=clock.now()).exists():
        return True
    if scanning.backlog(audit.monitor, live_before=_live_before(audit)):
        return True
    behind = Audit.objects.filter(pk=audit.pk, queued_through__lt=_latest_flag(audit))
    return not _unseeded(audit).exists() and behind.exists()


def advance(audit: Audit, *, closing: bool = False) -> None:
    campaign = Campaign.objects.get(pk=audit.id)
    seed_due(campaign)
    scanning.catch_up(audit.monitor, live_before=_live_before(audit, closing=closing))
    # The flags come all at once. Otherwise a reviewer could tell real ones by when they came, or never meet a canary's.
    if not _unseeded(audit).exists():
        _fill_queue(audit)


def _fill_queue(audit: Audit) -> None:
    """The tally draws the sample again, and takes a drawn flag that nobody reviewed as confirmed."""
    terms, through = terms_of(audit), _latest_flag(audit)
    flags = audit.monitor.flags.filter(event_type__in=terms.keys, seq__lte=through)
    planted = Canary.objects.filter(campaign=audit.id).values("pk")
    selected = with_labels(runs_in_period(audit), terms.labels).values("pk")
    # A reported run counts whatever its labels, and one imported after the period may count with its job.
    counted = (
        Q(run__in=selected) | Q(run__root_id__in=selected) | Q(run__mode=Mode.REPORTED, run__started__gte=terms.start)
    )
    real: dict[str, set[str]] = defaultdict(set)
    columns = ("run_id", "run__root_id", "run__started", "run__seq", "run__mode", "event_type")
    for run, root, started, seq, mode, key in flags.filter(counted, run__is_canary=False).values_list(*columns):
        if mode == Mode.BROKERED or started < terms.end or "untimed" in open_entry(audit.log_id, seq).header["facts"]:
            real[key].add(root or run)
    chosen = [
        (run, key)
        for key, runs in real.items()
        for run in draw(audit.seed, key, list(runs), terms.review_sample or len(runs))
    ]
    with appending(audit.log_id):
        add_items(
            ReviewQueue.objects.get(pk=audit.id),
            [*chosen, *flags.filter(run__in=planted).values_list("run_id", "event_type")],
        )
        Audit.objects.filter(pk=audit.pk, queued_through__lt=through).update(queued_through=through)
