"""A lab's standing campaign: its terms, and what the monitor found in its latest rounds."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse

from airlock_core.console.forms import Form, PercentField, checked
from airlock_core.console.navigation import Group, Nav
from airlock_core.console.rendering import show
from airlock_core.console.routing import action, done, page
from airlock_core.tenants.access import Actor, Permission
from calibration.api.canaries import StandingTerms
from calibration.canaries.campaigns import DEFAULT_CANARIES
from calibration.canaries.standing import keep_campaign, stop_campaign
from calibration.models import StandingCampaign
from evidence.log.reading import own_log
from taxonomy.event_types.versions import current_version, taxonomy_of

_HOUR = 3600
_ROUNDS_SHOWN = 5


def _event_types() -> list[tuple[str, str]]:
    return [(key, kind.name) for key, kind in taxonomy_of(current_version()).event_types.items() if kind.families]


class CampaignForm(Form):
    event_types = forms.MultipleChoiceField(choices=_event_types, widget=forms.CheckboxSelectMultiple)
    canaries = forms.IntegerField(label="Canaries a family and round", min_value=1, initial=DEFAULT_CANARIES)
    hours = forms.FloatField(label="Hours a round", min_value=0.01, max_value=366 * 24, initial=24)
    floor = PercentField(label="Least sensitivity to accept (%)", initial=50)

    @staticmethod
    def initial_for(campaign: StandingCampaign) -> dict[str, Any]:
        shown = {"hours": f"{campaign.round_seconds / _HOUR:g}", "floor": f"{campaign.floor * 100:g}"}
        return {"event_types": campaign.event_types, "canaries": campaign.canaries, **shown}

    def terms(self) -> dict[str, Any]:
        given = dict(self.cleaned_data)
        seconds = round(given.pop("hours") * _HOUR)
        return checked(StandingTerms, {**given, "round_seconds": seconds})


@page(
    "/standing-campaign",
    Permission.READ_LAB,
    post=Permission.CONFIGURE_LAB,
    nav=Nav("Standing campaign", 40, Group.SET_UP),
)
def standing_campaign(request: HttpRequest, actor: Actor) -> HttpResponse:
    campaign = StandingCampaign.objects.filter(log__lab=actor.organisation).first()
    form = CampaignForm.of(request, initial=CampaignForm.initial_for(campaign) if campaign else None)
    if form.is_valid():
        with form.catching():
            keep_campaign(own_log(actor), **form.terms())
            return done(request, "These terms hold from the next round on.", "standing_campaign")
    rounds = campaign.rounds[::-1][:_ROUNDS_SHOWN] if campaign else []
    return show(request, "calibration/standing.html", form=form, campaign=campaign, rounds=rounds)


@action("/standing-campaign/stop", Permission.CONFIGURE_LAB)
def stop_standing_campaign(request: HttpRequest, actor: Actor) -> HttpResponse:
    stop_campaign(own_log(actor))
    return done(request, "The standing campaign is stopped.", "standing_campaign")
