"""The consortium's table."""

from rest_framework import serializers

from airlock_core.api.routing import route
from airlock_core.tenants.access import Actor, Permission
from audit.publishing.table import Table, table_for


class SharedClaim(serializers.Serializer):
    lab = serializers.CharField()
    auditor = serializers.CharField()
    start = serializers.CharField()
    end = serializers.CharField()
    version = serializers.IntegerField()
    claim = serializers.CharField()
    upper = serializers.FloatField()
    assurance = serializers.CharField()
    is_conditional = serializers.BooleanField()
    confidence = serializers.FloatField()
    unit = serializers.CharField()
    runs = serializers.IntegerField(help_text="With the unlogged ones, in its unit.")
    completeness = serializers.CharField()
    narrowed = serializers.BooleanField()
    interim = serializers.BooleanField()
    staff_only = serializers.BooleanField()


class PooledBound(serializers.Serializer):
    upper = serializers.FloatField()
    confidence = serializers.FloatField()
    labs = serializers.ListField(child=serializers.CharField())
    runs = serializers.IntegerField()
    assurance = serializers.CharField(help_text="The weakest among its claims.")
    is_conditional = serializers.BooleanField()
    is_partial = serializers.BooleanField(help_text="Some claim is narrowed, interim, or not known to be complete.")


class ClaimsOfType(serializers.Serializer):
    event_type = serializers.CharField()
    claims = SharedClaim(many=True)
    pooled = PooledBound(allow_null=True)


class ConsortiumTable(serializers.Serializer):
    member_labs = serializers.IntegerField()
    event_types = ClaimsOfType(many=True)


@route("GET", "/consortium-table", Permission.READ_ORGANISATION, answer=ConsortiumTable)
def get_consortium_table(actor: Actor) -> Table:
    """Each lab's latest claims that were released to you, and for each event type one pooled bound."""
    return table_for(actor)
