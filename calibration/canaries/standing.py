"""A lab's standing campaign: round after round of canaries, with an alarm when the monitor finds fewer."""

from collections.abc import Sequence
from typing import Any

from django.db.models import Count, Exists, OuterRef, Q

from airlock_core import clock
from airlock_core.errors import BadInput
from airlock_core.models import new_id
from airlock_core.operations.alarms import clear_alarm, raise_alarm
from calibration.canaries.campaigns import (
    PlannedFamily,
    built_in_families,
    require_within_limit,
    reveal,
    start_campaign,
)
from calibration.canaries.commitments import DECOYS
from calibration.canaries.intervals import exact_interval
from calibration.canaries.seeding import seed_due
from calibration.models import Campaign, CampaignKind, StandingCampaign
from evidence.log.appending import appending
from evidence.models import Log
from taxonomy.event_types.versions import current_version, taxonomy_of
from taxonomy.models import RunFlag
from taxonomy.scans.scanning import catch_up, current_monitor

ROUNDS_KEPT = 30

_ALARM = "sensitivity-fell"


def keep_campaign(log: Log, *, event_types: Sequence[str], **terms: Any) -> StandingCampaign:
    """Create or update a lab's standing campaign. New terms hold from the next round."""
    require_within_limit([family for key in dict.fromkeys(event_types) for family in _families(key, terms["canaries"])])
    return StandingCampaign.objects.update_or_create(log=log, defaults={"event_types": list(event_types), **terms})[0]


def stop_campaign(log: Log) -> None:
    with appending(log.pk) as appender:
        for standing in StandingCampaign.objects.filter(log=log):
            if standing.current:
                reveal(appender, standing.current.canaries.all())
            standing.delete()


def _families(key: str, count: int) -> list[PlannedFamily]:
    event_type = taxonomy_of(current_version()).event_types.get(key)
    if not event_type or not event_type.families:
        raise BadInput(f"{key!r} is not an event type with canary families.", code="unknown-event-type")
    return [family for family in built_in_families(event_type, count) if family.name != DECOYS]


def _next_families(standing: StandingCampaign) -> list[PlannedFamily]:
    """Plan the next round's families.

    A new taxonomy can make the terms impossible. That sounds the alarm, since silence would say that all is well.
    """
    planned: list[PlannedFamily] = []
    faults = []
    for key in dict.fromkeys(standing.event_types):
        try:
            families = _families(key, standing.canaries)
            require_within_limit([*planned, *families])
            planned += families
        except BadInput as error:
            faults.append(f"Sensitivity to {key} is not being measured. {error.detail}")
    if faults:
        raise_alarm(standing.log.lab_id, _ALARM, "the standing campaign", " ".join(faults))
    else:
        clear_alarm(standing.log.lab_id, _ALARM, "the standing campaign")
    return planned


def turn_rounds() -> None:
    for standing in StandingCampaign.objects.filter(Q(current=None) | Q(current__end__lte=clock.now())):
        monitor = current_monitor(standing.log_id)
        if standing.current:
            seed_due(standing.current)
            catch_up(monitor)
        with appending(standing.log_id) as log:
            row = StandingCampaign.objects.filter(pk=standing.pk, current=standing.current)
            if not row.exists():
                continue
            if standing.current:
                standing.rounds = [*standing.rounds, _counts(standing.current)][-ROUNDS_KEPT:]
                reveal(log, standing.current.canaries.all())
                _sound_alarms(standing)
            period = {"start": log.time, "end": log.time + standing.round_seconds * 1000}
            families = _next_families(standing)
            campaign = start_campaign(
                log, new_id(), kind=CampaignKind.STANDING, monitor=monitor, labels={}, families=families, **period
            )
            row.update(current=campaign, rounds=standing.rounds)


def _counts(campaign: Campaign) -> dict[str, Any]:
    """Count a round's canaries by family.

    A canary counts as detected by whichever monitor was the lab's when it was scanned.
    """
    flagged = RunFlag.objects.filter(run_id=OuterRef("pk"), event_type=OuterRef("event_type"), monitor__isnull=False)
    by_family = campaign.canaries.values("event_type", "family").order_by("event_type", "family")
    families = by_family.annotate(canaries=Count("pk"), detected=Count("pk", filter=Q(Exists(flagged))))
    return {"end": clock.rfc3339(campaign.end), "families": list(families)}


def _sound_alarms(standing: StandingCampaign) -> None:
    """Raise an alarm for each family whose detection has fallen.

    That is when its interval lies wholly under the floor, or wholly under that of the earlier rounds together.
    """
    *earlier, latest = standing.rounds
    for now in latest["families"]:
        same = [
            f
            for past in earlier
            for f in past["families"]
            if (f["event_type"], f["family"]) == (now["event_type"], now["family"])
        ]
        usual = exact_interval(sum(f["detected"] for f in same), sum(f["canaries"] for f in same))[0] if same else 0
        expected, subject = max(standing.floor, usual), f"{now['event_type']} {now['family']}"
        if exact_interval(now["detected"], now["canaries"])[1] < expected:
            detail = (
                f"The monitor found {now['detected']} of {now['canaries']} canaries of {subject}; "
                f"at least {expected:.0%} was expected."
            )
            raise_alarm(standing.log.lab_id, _ALARM, subject, detail)
        else:
            clear_alarm(standing.log.lab_id, _ALARM, subject)
