"""Lets a lab add a model provider, price its models and replace its key."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse

from airlock_core.console.forms import Form, checked, text_area
from airlock_core.console.navigation import Group, Nav
from airlock_core.console.rendering import paged, show
from airlock_core.console.routing import action, done, page
from airlock_core.tenants.access import Actor, Permission
from broker.api.model_providers import NewProvider, Prices, ProviderCredential
from broker.budgets.money import spelled
from broker.budgets.prices import Price, written_price
from broker.model_calls import providers
from broker.model_calls.protocols.credentials import credential_for
from broker.models import ProviderKind
from evidence.log.reading import own_log

READ, CONFIGURE = Permission.READ_LAB, Permission.CONFIGURE_LAB


class TermsForm(Form):
    key = forms.CharField(label="API key", required=False, widget=forms.PasswordInput({"autocomplete": "new-password"}))
    prices = forms.CharField(required=False, widget=text_area(3, code=True))
    prices.help_text = (
        "A model a line, for a million tokens: model=input,output and, if they differ, cached input and cache write. "
        "A model with no price cannot be used under a cost budget."
    )

    def priced(self) -> dict[str, Any]:
        lines = filter(None, map(str.strip, self.cleaned_data["prices"].splitlines()))
        return {"prices": dict(map(written_price, lines))}

    def field_at(self, place: str) -> str | None:
        return "key" if place.endswith("value") else "prices" if place.startswith("prices") else super().field_at(place)


class ProviderForm(TermsForm):
    field_order = ["name", "kind", "url"]
    name = forms.CharField(help_text="Runs are granted its models as name/model.")
    kind = forms.ChoiceField(
        choices=[(ProviderKind.OPENAI, "OpenAI's API, or one like it"), (ProviderKind.ANTHROPIC, "Anthropic's API")]
    )
    url = forms.CharField(label="URL", help_text="As its SDK takes it, such as https://api.openai.com/v1.")


@page("/model-providers", READ, post=CONFIGURE, nav=Nav("Model providers", 5, Group.SET_UP))
def model_providers(request: HttpRequest, actor: Actor) -> HttpResponse:
    form = ProviderForm.of(request)
    if form.is_valid():
        with form.catching():
            given = form.cleaned_data
            body = {name: given[name] for name in ("name", "kind", "url")}
            body["credential"] = credential_for(given["kind"], given["key"]) if given["key"] else None
            added = providers.register_provider(actor, own_log(actor), **checked(NewProvider, body | form.priced()))
            return done(request, f"{added.name} was added.", "model_provider", added.name)
    listing = paged(request, providers.own_providers(actor), "name")
    return show(request, "broker/model_providers.html", form=form, listing=listing)


def _written(model: str, given: dict[str, int]) -> str:
    last = max(map(Price._fields.index, given))
    return f"{model}={','.join(map(spelled, Price.of(given)[: last + 1]))}"


@page("/model-providers/<name:name>", READ, post=CONFIGURE)
def model_provider(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    provider = providers.access_provider(actor, name)
    form = TermsForm.of(request, initial={"prices": "\n".join(_written(*each) for each in provider.prices.items())})
    form.fields["key"].help_text = "Leave it empty to keep the present one."
    if form.is_valid():
        with form.catching():
            prices = checked(Prices, form.priced())["prices"]
            if key := form.cleaned_data["key"]:
                providers.rotate_credential(
                    actor, provider, checked(ProviderCredential, credential_for(provider.kind, key))
                )
            providers.set_prices(actor, provider, prices)
            return done(request, "The changes apply from the next call on.", "model_provider", name)
    return show(request, "broker/model_provider.html", form=form, provider=provider)


@action("/model-providers/<name:name>/remove", CONFIGURE)
def remove_model_provider(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    providers.remove_provider(actor, providers.access_provider(actor, name))
    return done(request, f"{name} was removed.", "model_providers")
