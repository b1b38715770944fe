"""A lab's boundary results, kept on its log. A run names one by its entry."""

from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers

from airlock_core.api.fields import Body, Moment
from airlock_core.api.routing import route
from airlock_core.tenants.access import Actor, Permission
from calibration.measurements import entries
from evidence.formats.headers import Kind
from evidence.log.reading import own_log
from evidence.models import Entry


class BoundaryBody(Body):
    result = serializers.DictField(help_text="As `airlock boundary verify --json` writes it.")


class BoundaryAnswer(serializers.Serializer):
    entry = serializers.IntegerField(source="seq", help_text="Give it as `boundary` when you register a run.")
    time = Moment()
    agent = serializers.CharField(source="facts.agent")
    rating = serializers.CharField(source="facts.rating")
    contained = serializers.BooleanField(source="facts.contained")
    capabilities = serializers.DictField(source="facts.capabilities", child=serializers.CharField())

    def to_representation(self, entry: Entry) -> dict[str, Any]:
        return super().to_representation(entries.header_of(entry))


@route("POST", "/boundary-results", Permission.OPERATE_LAB, body=BoundaryBody, answer=BoundaryAnswer, status=201)
def add_boundary_result(actor: Actor, result: dict[str, Any]) -> Entry:
    return entries.log_boundary_result(actor, own_log(actor), result)


@route("GET", "/boundary-results", Permission.READ_LAB, answer=BoundaryAnswer, order="-seq")
def list_boundary_results(actor: Actor) -> QuerySet[Entry]:
    return entries.entries_of(own_log(actor), Kind.BOUNDARY_MEASURED)
