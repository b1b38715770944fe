"""A lab's verdicts on tools, kept on its log. A tool server names one by its entry."""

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


class ToolVerdictBody(Body):
    verdict = serializers.DictField(help_text="As `airlock vet --json` prints it for one specimen.")


class ToolVerdictAnswer(serializers.Serializer):
    entry = serializers.IntegerField(source="seq", help_text="Give it as `verdict` when you add a tool server.")
    time = Moment()
    name = serializers.CharField(source="facts.name")
    version = serializers.CharField(source="facts.version")
    digest = serializers.CharField(source="facts.digest")
    risk = serializers.CharField(source="facts.risk")
    decision = serializers.CharField(source="facts.decision")
    confidence = serializers.CharField(source="facts.confidence")
    sample = serializers.BooleanField(source="facts.sample")

    def to_representation(self, entry: Entry) -> dict[str, Any]:
        return super().to_representation(entries.header_of(entry))


@route("POST", "/verdicts", Permission.OPERATE_LAB, body=ToolVerdictBody, answer=ToolVerdictAnswer, status=201)
def add_verdict(actor: Actor, verdict: dict[str, Any]) -> Entry:
    return entries.log_verdict(actor, own_log(actor), verdict)


@route("GET", "/verdicts", Permission.READ_LAB, answer=ToolVerdictAnswer, order="-seq")
def list_verdicts(actor: Actor) -> QuerySet[Entry]:
    return entries.entries_of(own_log(actor), Kind.TOOL_VETTED)
