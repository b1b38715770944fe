"""Organisations, engagements, API keys, webhooks and alarms."""

from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers

from airlock_core.api.fields import Body, name_field
from airlock_core.api.routing import route
from airlock_core.http import webhooks
from airlock_core.models import Access, Alarm, ApiKey, Engagement, Kind, Organisation, Role, Scope, Webhook
from airlock_core.tenants import api_keys, organisations
from airlock_core.tenants.access import Actor, Permission, one_of, visible_alarms, visible_engagements


class Me(serializers.Serializer):
    organisation = serializers.CharField(source="organisation.slug")
    kind = serializers.CharField(source="organisation.kind")
    role = serializers.CharField()
    scope = serializers.CharField()


@route("GET", "/me", Permission.SIGNED_IN, answer=Me)
def get_me(actor: Actor) -> Actor:
    """Whose key this is."""
    return actor


class NewOrganisation(Body):
    slug = name_field()
    kind = serializers.ChoiceField(Kind.values)
    name = name_field(default="")


class OrganisationAnswer(serializers.Serializer):
    slug = serializers.CharField()
    kind = serializers.CharField()
    name = serializers.CharField()
    api_key = serializers.CharField(required=False, help_text="Its first admin key, shown once.")


@route("POST", "/organisations", Permission.GOVERN, body=NewOrganisation, answer=OrganisationAnswer, status=201)
def admit_organisation(actor: Actor, **fields: Any) -> dict[str, Any]:
    organisation, secret = organisations.admit(**fields)
    return {**OrganisationAnswer(organisation).data, "api_key": secret}


@route("GET", "/organisations", Permission.READ_CONSORTIUM, answer=OrganisationAnswer, order="slug")
def list_organisations(actor: Actor) -> QuerySet[Organisation]:
    return Organisation.objects.all()


class NewEngagement(Body):
    lab = name_field()
    auditor = name_field(required=False)
    access = serializers.ChoiceField(Access.values, required=False, help_text="For an auditor; `reports` by default.")
    provider = name_field(required=False)
    accounts = serializers.ListField(child=name_field(), required=False, max_length=1000)


class EngagementAnswer(serializers.Serializer):
    id = serializers.CharField()
    lab = serializers.CharField(source="lab.slug")
    party = serializers.CharField(source="party.slug")
    kind = serializers.CharField(source="party.kind")
    access = serializers.CharField()
    accounts = serializers.ListField(child=serializers.CharField())
    created_at = serializers.DateTimeField()
    ended_at = serializers.DateTimeField(allow_null=True)


@route(
    "POST",
    "/engagements",
    Permission.GOVERN,
    body=NewEngagement,
    answer=EngagementAnswer,
    status=201,
    example={"lab": "acme", "auditor": "assay", "access": "evidence"},
)
def create_engagement(actor: Actor, **fields: Any) -> Engagement:
    """Tie a lab to an auditor or a provider, in place of any engagement that the two had."""
    return organisations.engage(actor, **fields)


@route("GET", "/engagements", Permission.READ_ORGANISATION, answer=EngagementAnswer, order="created_at")
def list_engagements(actor: Actor) -> QuerySet[Engagement]:
    return visible_engagements(actor)


@route("POST", "/engagements/<name:id>/end", Permission.GOVERN, answer=EngagementAnswer)
def end_engagement(actor: Actor, id: str) -> Engagement:
    return organisations.end_engagement(actor, one_of(visible_engagements(actor), "engagement", pk=id))


class NewKey(Body):
    name = name_field()
    role = serializers.ChoiceField(Role.values, default=Role.OPERATOR)
    scope = serializers.ChoiceField(Scope.values, default=Scope.FULL)
    expires_at = serializers.DateTimeField(default=None, allow_null=True)


class KeyAnswer(serializers.Serializer):
    id = serializers.CharField()
    name = serializers.CharField()
    role = serializers.CharField()
    scope = serializers.CharField()
    created_at = serializers.DateTimeField()
    expires_at = serializers.DateTimeField(allow_null=True)
    revoked_at = serializers.DateTimeField(allow_null=True)
    api_key = serializers.CharField(required=False, help_text="Shown once.")


@route("POST", "/api-keys", Permission.MANAGE_ORGANISATION, body=NewKey, answer=KeyAnswer, status=201)
def create_api_key(actor: Actor, **fields: Any) -> dict[str, Any]:
    """An auditor's key with the scope `review` can review flags and nothing else, so its dismissals count."""
    key, secret = api_keys.create_key(actor.organisation, **fields)
    return {**vars(key), "api_key": secret}


@route("GET", "/api-keys", Permission.MANAGE_ORGANISATION, answer=KeyAnswer, order="created_at")
def list_api_keys(actor: Actor) -> QuerySet[ApiKey]:
    return actor.organisation.api_keys.all()


@route("DELETE", "/api-keys/<name:id>", Permission.MANAGE_ORGANISATION)
def revoke_api_key(actor: Actor, id: str) -> None:
    api_keys.revoke_key(one_of(actor.organisation.api_keys.all(), "API key", pk=id))


class NewWebhook(Body):
    url = serializers.CharField(max_length=2000)


class WebhookAnswer(serializers.Serializer):
    id = serializers.CharField()
    url = serializers.CharField()
    secret = serializers.CharField(required=False, help_text="Shown once.")
    gone_at = serializers.DateTimeField(allow_null=True, help_text="When it answered 410, and so was stopped.")


@route("POST", "/webhooks", Permission.CONFIGURE_LAB, body=NewWebhook, answer=WebhookAnswer, status=201, slow=True)
def create_webhook(actor: Actor, url: str) -> dict[str, Any]:
    """Announces `call.held`, `plan.held`, `run.flagged`, `alarm.raised` and `summary.weekly`, as Standard Webhooks."""
    webhook, secret = webhooks.add_webhook(actor.organisation, url=url)
    return {**vars(webhook), "secret": secret}


@route("GET", "/webhooks", Permission.CONFIGURE_LAB, answer=WebhookAnswer, order="created_at")
def list_webhooks(actor: Actor) -> QuerySet[Webhook]:
    return actor.organisation.webhooks.all()


@route("DELETE", "/webhooks/<name:id>", Permission.CONFIGURE_LAB)
def delete_webhook(actor: Actor, id: str) -> None:
    one_of(actor.organisation.webhooks.all(), "webhook", pk=id).delete()


class AlarmAnswer(serializers.Serializer):
    organisation = serializers.CharField(allow_null=True)
    kind = serializers.CharField()
    subject = serializers.CharField()
    detail = serializers.CharField()
    raised_at = serializers.DateTimeField()


@route("GET", "/alarms", Permission.READ_ORGANISATION, answer=AlarmAnswer, order="-raised_at")
def list_alarms(actor: Actor) -> QuerySet[Alarm]:
    return visible_alarms(actor)
