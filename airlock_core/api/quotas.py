"""Daily quotas: an organisation reads its own, and staff set them."""

from typing import Any

from rest_framework import serializers

from airlock_core.api.fields import Body, count_field
from airlock_core.api.routing import route
from airlock_core.models import Organisation
from airlock_core.tenants import quotas
from airlock_core.tenants.access import Actor, Permission, access_organisation


class QuotaUse(serializers.Serializer):
    limit = serializers.IntegerField()
    used = serializers.IntegerField(help_text="Since 00:00 UTC.")


class Quotas(serializers.Serializer):
    upload_bytes = QuotaUse()
    runs = QuotaUse(required=False, help_text="For a lab.")
    audits = QuotaUse(required=False, help_text="For an auditor.")
    reports = QuotaUse(required=False, help_text="For an auditor.")


class QuotaLimits(Body):
    upload_bytes = count_field(required=False, allow_null=True)
    runs = count_field(required=False, allow_null=True)
    audits = count_field(required=False, allow_null=True)
    reports = count_field(required=False, allow_null=True)


def _by_key(organisation: Organisation) -> dict[str, Any]:
    return {usage.quota.key: usage for usage in quotas.usage_of(organisation)}


@route("GET", "/quotas", Permission.READ_ORGANISATION, answer=Quotas)
def get_own_quotas(actor: Actor) -> dict[str, Any]:
    """Past a quota, a request gets 429 with the code `quota-spent`, and `Retry-After`."""
    return _by_key(actor.organisation)


@route(
    "PATCH",
    "/organisations/<name:slug>/quotas",
    Permission.GOVERN,
    body=QuotaLimits,
    answer=Quotas,
    example={"runs": 5000},
)
def set_quotas(actor: Actor, slug: str, **limits: int | None) -> dict[str, Any]:
    """Those that are named change. Null puts the default back."""
    quotas.set_limits(organisation := access_organisation(actor, slug), limits)
    return _by_key(organisation)


@route("GET", "/organisations/<name:slug>/quotas", Permission.READ_CONSORTIUM, answer=Quotas)
def get_quotas(actor: Actor, slug: str) -> dict[str, Any]:
    return _by_key(access_organisation(actor, slug))
