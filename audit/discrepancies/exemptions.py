"""A lab's answers to discrepancies: explanations, which change no count, and exemptions, which an auditor rules on."""

from collections.abc import Mapping, Sequence

from django.db.models import QuerySet

from airlock_core.errors import BadInput, Conflict, Problem
from airlock_core.models import Engagement
from airlock_core.models import Kind as OrganisationKind
from airlock_core.tenants.access import Actor, Sight, visible_labs
from audit.discrepancies.covering import CoveredJob, covered_jobs, names_of, totals_of
from audit.models import Exemption, Ruling
from evidence.formats.headers import Kind
from evidence.log.appending import append, appending
from evidence.log.reading import open_entry
from evidence.models import Log


def visible_exemptions(actor: Actor) -> QuerySet[Exemption]:
    exemptions = Exemption.objects.filter(log__lab__in=visible_labs(actor, Sight.HEADERS))
    return exemptions.select_related("log").prefetch_related("rulings__auditor")


def _check_provider(log: Log, provider: str) -> None:
    if not Engagement.objects.filter(
        lab=log.lab_id, party__slug=provider, party__kind=OrganisationKind.PROVIDER
    ).exists():
        raise BadInput(f"{provider!r} is not one of this lab's providers.", code="unknown-organisation")


def _require_exemptible(exemption: Exemption, covered: Sequence[CoveredJob]) -> None:
    """Check the jobs that are named singly. A rule may fit none yet, since it covers later ones too."""
    listed = {name for each in covered for name in names_of(each.job)}
    without_runs = {name for each in covered if not each.has_runs for name in names_of(each.job)}
    problems = [
        Problem("jobs", f"{name[:80]!r} has logged runs, so it did run an agent.")
        if name in listed
        else Problem("jobs", f"No inventory from {exemption.provider} lists {name[:80]!r} for your lab.")
        for name in exemption.jobs
        if name not in without_runs
    ]
    if problems:
        raise BadInput("Some of these jobs cannot be exempted.", code="not-exemptible", problems=problems[:20])


def request_exemption(
    actor: Actor, log: Log, *, provider: str, jobs: Sequence[str], rule: Mapping[str, Sequence[str]], reason: str
) -> Exemption:
    """Record a lab's statement that some jobs ran no agent. Until an auditor accepts it, the jobs stay unlogged."""
    _check_provider(log, provider)
    if bool(jobs) == bool(rule):
        raise BadInput("Give either `jobs`, by id, or a `rule` on the provider's fields.")
    exemption = Exemption(log=log, provider=provider, jobs=list(jobs), rule=dict(rule))
    covered = covered_jobs(exemption)
    _require_exemptible(exemption, covered)
    exemption.covered = totals_of(covered)
    facts = {
        "exemption": exemption.id,
        "provider": provider,
        "jobs": exemption.jobs,
        "rule": exemption.rule,
        "by": actor.name,
    }
    with appending(log.pk) as appender:
        exemption.seq = appender.append(Kind.EXEMPTION_REQUESTED, facts, payload={"reason": reason})
        exemption.save()
    return exemption


def rule_on(actor: Actor, exemption: Exemption, *, accepted: bool, reason: str) -> None:
    facts = {"exemption": exemption.id, "auditor": actor.organisation.slug, "accepted": int(accepted), "by": actor.name}
    with appending(exemption.log_id) as log:
        if Exemption.objects.filter(pk=exemption.pk, withdrawn=True).exists():
            raise Conflict("The lab has withdrawn this request.", code="withdrawn")
        seq = log.append(Kind.EXEMPTION_RULED, facts, payload={"reason": reason})
        Ruling.objects.update_or_create(
            exemption=exemption, auditor=actor.organisation, defaults={"accepted": accepted, "seq": seq}
        )


def withdraw_exemption(actor: Actor, exemption: Exemption) -> None:
    """Withdraw an exemption. From the next report on, its jobs count again, even if an auditor had accepted it."""
    with appending(exemption.log_id) as log:
        if Exemption.objects.filter(pk=exemption.pk, withdrawn=False).update(withdrawn=True):
            log.append(Kind.EXEMPTION_WITHDRAWN, {"exemption": exemption.id, "by": actor.name})


def state_of(exemption: Exemption, auditor: str) -> str:
    """Give `withdrawn`, `waiting`, or this auditor's ruling. Without one, rulings that differ are `disputed`."""
    rulings = {ruling.auditor.slug: ruling.accepted for ruling in exemption.rulings.all()}
    if exemption.withdrawn:
        return "withdrawn"
    verdicts = {accepted for slug, accepted in rulings.items() if auditor in ("", slug)}
    if len(verdicts) > 1:
        return "disputed"
    return ("accepted" if verdicts.pop() else "rejected") if verdicts else "waiting"


def reason_in(log_id: int, seq: int) -> str:
    return open_entry(log_id, seq).payload["reason"]


def explain_job(actor: Actor, log: Log, *, provider: str, job: str, reason: str, cluster: str = "") -> None:
    """Log the lab's word on one job. Without `cluster`, it holds only while the id is on a single cluster."""
    _check_provider(log, provider)
    facts = {"provider": provider, "job": job, "by": actor.name, **({"cluster": cluster} if cluster else {})}
    append(log.pk, Kind.JOB_EXPLAINED, facts, payload={"reason": reason})
