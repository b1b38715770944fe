from airlock_core import clock
from airlock_core.operations.task_queue import background, enqueue
from calibration.models import Campaign, Canary, StandingCampaign


@background("audits")
def seed_campaign(campaign_id: str) -> None:
    from calibration.canaries.seeding import seed_due

    seed_due(Campaign.objects.get(pk=campaign_id), wait=False)


@background("quick", every=1)
def sweep_canaries() -> None:
    for campaign_id in Canary.objects.filter(seed_at__lte=clock.now()).values_list("campaign", flat=True).distinct():
        enqueue(seed_campaign.name, campaign_id)


@background("audits", every=5)
def turn_standing_rounds() -> None:
    if StandingCampaign.objects.exists():
        from calibration.canaries.standing import turn_rounds

        turn_rounds()
