"""Serves a lab's model providers. Agents' requests to them are answered by `broker.model_calls.serving`."""

from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers

from airlock_core.api.fields import Body
from airlock_core.api.routing import route
from airlock_core.parsing.json_text import is_storable
from airlock_core.tenants.access import Actor, Permission
from broker.api.tool_servers import CredentialBody
from broker.budgets.money import Money
from broker.model_calls import providers
from broker.models import ModelProvider, ProviderKind
from broker.tools.credentials import Credential
from evidence.log.reading import own_log

MAX_PRICED_MODELS = 2000
MAX_PRICE = 100_000


class ProviderCredential(CredentialBody):
    """It is a `header` and its `value`."""

    token_url = client_id = client_secret = scope = resource = None  # type: ignore[assignment]

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        if given.keys() != {"header", "value"}:
            raise serializers.ValidationError("Give `header` and `value`.")
        return super().validate(given)


class PriceBody(Body):
    """Each is for a million tokens. One that is left out is that of `input`."""

    input = Money(max_value=MAX_PRICE)
    output = Money(max_value=MAX_PRICE)
    cached_input = Money(max_value=MAX_PRICE, required=False)
    cache_write = Money(max_value=MAX_PRICE, required=False)
    cache_write_1h = Money(max_value=MAX_PRICE, required=False, help_text="By default, `cache_write`.")


class Prices(Body):
    prices = serializers.DictField(child=PriceBody(), default=dict, help_text="By the model's name in requests.")

    def validate_prices(self, prices: dict[str, Any]) -> dict[str, Any]:
        if len(prices) > MAX_PRICED_MODELS or not all(is_storable(name) and len(name) <= 200 for name in prices):
            raise serializers.ValidationError(
                f"At most {MAX_PRICED_MODELS:,} models may be priced, with names of up to 200 characters."
            )
        return prices


class NewProvider(Prices):
    name = serializers.RegexField(r"^[A-Za-z0-9][A-Za-z0-9_-]*\Z", max_length=64)
    kind = serializers.ChoiceField(ProviderKind.values)
    url = serializers.CharField(max_length=2000, help_text="The base URL, as that API's own SDK takes it.")
    credential = ProviderCredential(required=False, allow_null=True)


class ProviderAnswer(serializers.Serializer):
    id = serializers.CharField()
    name = serializers.CharField()
    kind = serializers.CharField()
    url = serializers.CharField()
    credential = serializers.SerializerMethodField(help_text="`header` or `none`. It is never given back.")
    prices = serializers.DictField(child=PriceBody())

    def get_credential(self, provider: ModelProvider) -> str:
        return Credential.unsealed(provider.sealed_credential).kind


@route(
    "POST", "/model-providers", Permission.CONFIGURE_LAB, body=NewProvider, answer=ProviderAnswer, status=201, slow=True
)
def register_model_provider(actor: Actor, **fields: Any) -> ModelProvider:
    """Register a model API. A run that is granted its models reaches it at `/models/NAME`, with its token."""
    return providers.register_provider(actor, own_log(actor), **fields)


@route("GET", "/model-providers", Permission.READ_LAB, answer=ProviderAnswer, order="name")
def list_model_providers(actor: Actor) -> QuerySet[ModelProvider]:
    return providers.own_providers(actor)


@route("GET", "/model-providers/<name:name>", Permission.READ_LAB, answer=ProviderAnswer)
def get_model_provider(actor: Actor, name: str) -> ModelProvider:
    return providers.access_provider(actor, name)


@route("PUT", "/model-providers/<name:name>/prices", Permission.CONFIGURE_LAB, body=Prices, answer=ProviderAnswer)
def set_model_prices(actor: Actor, name: str, prices: dict[str, Any]) -> ModelProvider:
    """Replace all of a provider's prices. They apply from the next call on."""
    return providers.set_prices(actor, providers.access_provider(actor, name), prices)


@route("PUT", "/model-providers/<name:name>/credential", Permission.CONFIGURE_LAB, body=ProviderCredential)
def rotate_model_credential(actor: Actor, name: str, **fields: str) -> None:
    providers.rotate_credential(actor, providers.access_provider(actor, name), fields)


@route("DELETE", "/model-providers/<name:name>", Permission.CONFIGURE_LAB)
def remove_model_provider(actor: Actor, name: str) -> None:
    providers.remove_provider(actor, providers.access_provider(actor, name))
