"""Keeps a lab's model providers, with their keys and prices."""

from collections.abc import Mapping
from typing import Any

from django.db.models import Q, QuerySet

from airlock_core.errors import Conflict
from airlock_core.http import outbound
from airlock_core.tenants.access import Actor, one_of
from broker.budgets.controls import bump_revision
from broker.models import ModelProvider
from broker.tools.credentials import Credential
from evidence.formats.headers import Kind
from evidence.log.appending import Appender, appending
from evidence.models import Log

MAX_PROVIDERS = 100


def own_providers(actor: Actor) -> QuerySet[ModelProvider]:
    return ModelProvider.objects.filter(log__lab=actor.organisation)


def access_provider(actor: Actor, name_or_id: str) -> ModelProvider:
    return one_of(own_providers(actor).filter(Q(name=name_or_id) | Q(pk=name_or_id)), "model provider")


def register_provider(
    actor: Actor,
    log: Log,
    *,
    name: str,
    kind: str,
    url: str,
    prices: Mapping[str, Any],
    credential: Mapping[str, Any] | None = None,
) -> ModelProvider:
    outbound.check_url(url)
    with appending(log.pk) as appender:
        if log.model_providers.filter(name=name).exists():
            raise Conflict(f"There is a model provider {name!r} already.", code="name-taken")
        if log.model_providers.count() >= MAX_PROVIDERS:
            raise Conflict(f"A lab may have at most {MAX_PROVIDERS} model providers.", code="too-many")
        sealed = Credential(credential or {}).sealed()
        provider = log.model_providers.create(name=name, kind=kind, url=url, prices=prices, sealed_credential=sealed)
        _log_change(appender, actor, provider, "added")
    return provider


def set_prices(actor: Actor, provider: ModelProvider, prices: Mapping[str, Any]) -> ModelProvider:
    with appending(provider.log_id) as log:
        provider.prices = prices
        provider.save(update_fields=["prices"])
        _log_change(log, actor, provider, "priced")
    return provider


def rotate_credential(actor: Actor, provider: ModelProvider, fields: Mapping[str, Any]) -> None:
    with appending(provider.log_id) as log:
        provider.refresh_from_db()
        provider.sealed_credential = Credential.unsealed(provider.sealed_credential).replaced_by(fields).sealed()
        provider.save(update_fields=["sealed_credential"])
        _log_change(log, actor, provider, "credential-rotated")


def remove_provider(actor: Actor, provider: ModelProvider) -> None:
    with appending(provider.log_id) as log:
        _log_change(log, actor, provider, "removed")
        provider.delete()


def _log_change(log: Appender, actor: Actor, provider: ModelProvider, change: str) -> None:
    facts = {"by": actor.name, "provider": provider.name, "kind": provider.kind, "change": change}
    log.append(Kind.MODEL_PROVIDER_CHANGED, facts, payload={"url": provider.url, "prices": provider.prices})
    bump_revision(provider.log_id)
