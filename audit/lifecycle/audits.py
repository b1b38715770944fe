"""An audit's life up to its report: opening it, seeding and scanning for it, and filling its review queue."""

import secrets
from dataclasses import replace
from typing import Any

from django.db.models import Count, Q, QuerySet

from airlock_core import clock
from airlock_core.errors import Conflict
from airlock_core.models import Kind as OrganisationKind
from airlock_core.models import new_id
from airlock_core.operations.task_queue import enqueue
from airlock_core.tenants.access import Actor, Sight, access_lab, one_of, visible_labs
from airlock_core.tenants.quotas import Quota, charge
from audit.formats.terms import Terms, hash_of_seed
from audit.lifecycle import outlook, queueing
from audit.lifecycle.plans import AuditPlan, draft_of
from audit.models import Audit, AuditState, SpotCheck
from calibration.canaries import campaigns
from calibration.canaries.seeding import seed_due
from calibration.models import Campaign, Canary
from evidence.formats.headers import Kind
from evidence.log.appending import appending
from evidence.log.reading import open_entry
from evidence.models import Log
from evidence.runs.erasure import lock_period
from taxonomy.event_types.versions import current_version, taxonomy_of
from taxonomy.models import Monitor, ReviewQueue
from taxonomy.scans import scanning
from taxonomy.scans.costs import judge_estimate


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


def _unmonitored(monitor: Monitor) -> dict[str, str]:
    return open_entry(monitor.log_id, monitor.seq).header["facts"]["unmonitored"]


def try_plan(actor: Actor, plan: AuditPlan) -> list[str]:
    """Check a plan as opening would, and give its warnings. No audit is opened."""
    monitor = scanning.current_monitor(Log.objects.get(lab=access_lab(actor, plan.lab, Sight.HEADERS)).pk)
    taxonomy = taxonomy_of(monitor.version)
    draft = draft_of(actor, plan, taxonomy)
    covered = {detector.event_type for detector in draft.detectors}
    unmonitored = {key: reason for key, reason in _unmonitored(monitor).items() if key not in covered}
    return outlook.warnings_for(monitor.log_id, draft.terms, taxonomy, unmonitored)


def judge_cost(actor: Actor, plan: AuditPlan) -> dict[str, Any] | None:
    """Say what the judge would use and cost if this plan were opened. Without a judge there is nothing to say."""
    monitor = scanning.current_monitor(Log.objects.get(lab=access_lab(actor, plan.lab, Sight.HEADERS)).pk)
    if not monitor.judge:
        return None
    canaries = sum(family.count for family in draft_of(actor, plan, taxonomy_of(monitor.version)).families)
    return judge_estimate(monitor, canaries, is_new=bool(plan.accepted_tags or plan.detectors))


def open_audit(actor: Actor, plan: AuditPlan) -> Audit:
    """Log the plan before anything is looked at, with the taxonomy, monitor and tags that it pins."""
    version = current_version()
    draft = draft_of(actor, plan, taxonomy_of(version))
    log, audit_id, seed, spot_seed = draft.log, new_id(), secrets.token_hex(), secrets.token_hex()
    monitor = scanning.current_monitor(log.pk, plan.accepted_tags, draft.detectors, actor.organisation.slug)
    if monitor.version_id != version.pk:
        raise Conflict("A new taxonomy was published just now. Open the audit again.", code="stale-taxonomy")
    with appending(log.pk) as appender:
        charge(actor.organisation.pk, Quota.AUDITS)
        kind = campaigns.kind_for(plan.end, appender.time)
        terms = replace(
            draft.terms, audit=audit_id, seed_hash=hash_of_seed(seed), monitor=monitor.seq, campaign=kind.value
        )
        if terms.spot_check:
            terms = replace(terms, spot_check={**terms.spot_check, "seed_hash": hash_of_seed(spot_seed)})
        seq = appender.append(Kind.AUDIT_OPENED, terms.as_facts())
        named = {"id": audit_id, "monitor": monitor, "auditor": actor.organisation}
        audit = Audit.objects.create(**named, log=log, terms=terms.as_facts(), seq=seq, seed=seed)
        ReviewQueue.objects.create(**named, spot_check_types=terms.monitored_keys if terms.spot_check else [])
        if terms.spot_check:
            SpotCheck.objects.create(audit=audit, seed=spot_seed)
        lock_period(log.pk, retention_holder(audit_id), plan.start, plan.end)
        period = {"start": plan.start, "end": plan.end}
        campaigns.start_campaign(
            appender, audit_id, kind=kind, monitor=monitor, labels=plan.labels, families=draft.families, **period
        )
        enqueue("audit.tasks.advance_audit", audit_id)
    return audit


def best_bounds(audit: Audit) -> dict[str, float]:
    """Give what the plan could show of the runs logged so far, if none were flagged and every canary were found."""
    terms, taxonomy = terms_of(audit), taxonomy_of(audit.monitor.version)
    found = outlook.prospects(terms, taxonomy, _unmonitored(audit.monitor), outlook.runs_so_far(audit.log_id, terms))
    return {key: prospect.upper for key, prospect in found.items()}


def warnings_of(audit: Audit) -> list[str]:
    taxonomy = taxonomy_of(audit.monitor.version)
    return outlook.warnings_for(audit.log_id, terms_of(audit), taxonomy, _unmonitored(audit.monitor))


def progress_of(audit: Audit) -> dict[str, int]:
    return Canary.objects.filter(campaign=audit.id).aggregate(planned=Count("pk"), seeded=Count("pk", Q(seeded=True)))


def state_of(audit: Audit) -> AuditState:
    if audit.reports.exclude(bundle=None).exists():
        return AuditState.REPORTED
    if _is_stalled(audit):
        return AuditState.STALLED
    awaits_its_end = SpotCheck.objects.filter(audit=audit, fixed_size=0).exists()
    return AuditState.SEEDING if has_work(audit) or _unseeded(audit).exists() or awaits_its_end else AuditState.READY


def _is_stalled(audit: Audit) -> bool:
    """Tell whether runs or canaries wait for a monitor that cannot run."""
    if scanning.can_run(audit.monitor):
        return False
    return _unseeded(audit).exists() or scanning.runs_wait(audit.monitor, live_before=_live_before(audit))


def _unseeded(audit: Audit) -> QuerySet[Canary]:
    return Canary.objects.filter(campaign=audit.id, seed_at__isnull=False)


def _live_before(audit: Audit, *, closing: bool = False) -> int | None:
    """Return the start time before which live runs are scanned too, or None.

    A run that is still live is scanned as it stands once the period is over, and not with each of its calls.
    """
    end = audit.terms["end"]
    return end if closing or end <= clock.now() or not _unseeded(audit).exists() else None


def has_work(audit: Audit) -> bool:
    if _unseeded(audit).filter(seed_at__lte=clock.now()).exists():
        return True
    if scanning.backlog(audit.monitor, live_before=_live_before(audit)):
        return True
    return not _unseeded(audit).exists() and queueing.is_behind(audit)


def advance(audit: Audit, *, closing: bool = False) -> None:
    campaign = Campaign.objects.get(pk=audit.id)
    seed_due(campaign)
    scanning.catch_up(audit.monitor, live_before=_live_before(audit, closing=closing))
    # The flags come all at once. Otherwise a reviewer could tell real ones by when they came, or never meet a canary's.
    if not _unseeded(audit).exists():
        queueing.catch_up(audit)
