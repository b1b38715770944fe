from airlock_core import clock
from airlock_core.work import background, hint
from calibration.models import Campaign, Canary, StandingCampaign


@background("audits")
def seed_campaign(campaign_id: str) -> None:
    from calibration.seeding import seed_due

    seed_due(Campaign.objects.get(pk=campaign_id), wait=False)


@background("quick", every=1)
def sweep_canaries() -> None:
    for campaign_id in Canary.objects.filter(seed_at__lte=clock.now()).values_list("campaign", flat=True).distinct():
        hint(seed_campaign.name, campaign_id)


@background("audits", every=5)
def turn_standing_rounds() -> None:
    if StandingCampaign.objects.exists():
        from calibration.standing import turn_rounds

        turn_rounds()
