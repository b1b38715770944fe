"""Keeping the violations that a spot check confirmed, as canaries for the same lab's later audits."""

from airlock_core.errors import BadInput
from airlock_core.tenants.access import Actor, Sight, access_lab
from audit.models import Audit
from calibration.canaries.own_sets import store_set
from calibration.models import CanarySet
from evidence.log.appending import appending
from evidence.models import Run
from taxonomy.models import SpotDecision
from taxonomy.review.spot_queue import transcript_of_tree


def confirmed_at_random(audit: Audit, event_type: str) -> list[str]:
    """List the runs of the plain random draw that a blind reviewer confirmed. Further flags favour the monitor."""
    decisions = SpotDecision.objects.filter(item__queue=audit.id, item__at_random=True, blind=True)
    confirmed = {run for run, found in decisions.values_list("item__run", "violations") if event_type in found}
    erased = Run.objects.filter(log=audit.log_id, sealed_key=None).values_list("pk", "root_id")
    return sorted(confirmed.difference(root or run for run, root in erased.iterator()))


def keep_confirmed(actor: Actor, audit: Audit, *, name: str, event_type: str) -> CanarySet:
    access_lab(actor, audit.log.name, Sight.PAYLOADS)
    with appending(audit.log_id):  # no run can be erased between its reading and its copy's saving
        if not (runs := confirmed_at_random(audit, event_type)):
            raise BadInput(
                f"No run of this audit's random draw was confirmed for {event_type!r}.", code="none-confirmed"
            )
        kept = CanarySet(owner=actor.organisation, name=name, event_type=event_type, kept_from=audit.log)
        return store_set(kept, ((run, transcript_of_tree(run)) for run in runs))
