"""A version is published once both its lab and its auditor agree. After that neither can take it down."""

from django.db import transaction

from airlock_core.errors import Conflict, Forbidden
from airlock_core.models import Kind, new_id
from airlock_core.tenants.access import Actor, one_of
from audit.models import Report


def require_standing(report: Report) -> None:
    if report.bundle_id is None:
        raise Conflict("This version is not built yet.", code="not-built")
    if report.withdrawn:
        raise Conflict("This version was withdrawn.", code="withdrawn")


def _column_of(actor: Actor) -> str:
    return "lab_publishes" if actor.organisation.kind == Kind.LAB else "auditor_publishes"


def has_agreed(actor: Actor, report: Report) -> bool:
    return getattr(report, _column_of(actor))


@transaction.atomic
def agree_to_publish(actor: Actor, report: Report, *, with_bundle: bool = False) -> Report:
    """Record a party's consent to publish a report.

    The bundle holds the lab's labels and job ids, so only the lab can add it.
    """
    if with_bundle and actor.organisation.kind != Kind.LAB:
        raise Forbidden("Only the lab may publish the bundle, which holds its labels and job ids.")
    report = Report.objects.select_for_update().get(pk=report.pk)
    require_standing(report)
    setattr(report, _column_of(actor), True)
    report.bundle_is_public |= with_bundle
    if report.lab_publishes and report.auditor_publishes:
        report.public_id = report.public_id or new_id()
    report.save(update_fields=[_column_of(actor), "bundle_is_public", "public_id"])
    return report


def take_back(actor: Actor, report: Report) -> Report:
    undone = {_column_of(actor): False, **({"bundle_is_public": False} if actor.organisation.kind == Kind.LAB else {})}
    if not Report.objects.filter(pk=report.pk, public_id=None).update(**undone):
        raise Conflict("This version is published already. Its auditor can withdraw it.", code="published")
    return Report.objects.get(pk=report.pk)


def published_report(public_id: str) -> Report:
    return one_of(Report.objects.select_related("audit__log"), "published report", public_id=public_id)
