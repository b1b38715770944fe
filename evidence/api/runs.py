"""Serves a lab's runs, as its log has them."""

from dataclasses import asdict
from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from airlock_core.api.fields import Body, FreeText, Moment, count_field
from airlock_core.api.routing import route
from airlock_core.tenants.access import Actor, Permission
from evidence.imports.storing import only_trace
from evidence.log.reading import own_log
from evidence.models import Log, Run
from evidence.runs import erasure, reading
from evidence.runs.receipts import make_receipt
from evidence.runs.recording import add_transcript
from evidence.runs.transcripts import Step
from evidence.traces.reading import trace_from_json


class RunAnswer(serializers.Serializer):
    id = serializers.CharField()
    external_id = serializers.CharField(allow_null=True)
    mode = serializers.CharField()
    state = serializers.CharField(help_text="`live`, `finished`, `failed`, `revoked` or `expired`.")
    started_at = Moment(source="started")
    labels = serializers.DictField(child=serializers.CharField())
    job = serializers.DictField(child=serializers.CharField())
    root_id = serializers.CharField(allow_null=True)
    calls = serializers.IntegerField()
    messages = serializers.IntegerField()
    erased = serializers.BooleanField()


class TranscriptAnswer(serializers.Serializer):
    steps = serializers.ListField(
        child=serializers.DictField(),
        help_text="Each is a message, a call or a result, and the `nth` step, from 0, of the entry `seq`.",
    )
    unread = serializers.ListField(child=serializers.CharField(), help_text="What its reader passed over, and why.")


def step_as_json(step: Step) -> dict[str, Any]:
    return {"type": type(step).__name__.lower(), **asdict(step)}


@route("GET", "/runs/<name:id>/transcript", Permission.READ_LAB, answer=TranscriptAnswer)
def get_transcript(actor: Actor, id: str) -> dict[str, Any]:
    run = reading.access_run(actor, id)
    (transcript, seqs), marks = reading.read_transcript(run), reading.history_marks(run)
    placed = zip(transcript.steps, seqs, reading.positions_in_entries(seqs), strict=True)
    steps = [{**step_as_json(step), "seq": seq, "nth": nth} for step, seq, nth in placed]
    steps = [{**step, "history": marks[step["seq"]]} if step["seq"] in marks else step for step in steps]
    return {"steps": steps, "unread": list(transcript.unread)}


class Joined(serializers.Serializer):
    messages = serializers.IntegerField()
    calls = serializers.IntegerField(help_text="Those that the broker had not seen.")


@route("POST", "/runs/<name:id>/transcript", Permission.OPERATE_LAB, answer=Joined, raw_body=True)
def join_transcript(actor: Actor, request: Request, id: str) -> dict[str, int]:
    """Add the agent's own trace to its run: as JSON with `messages`, or as a multipart `file` that holds one run."""
    run = reading.access_run(actor, id)
    files = request.FILES.getlist("file")
    trace = only_trace(files[0]) if files else trace_from_json(request.data)
    return add_transcript(actor, run, trace.transcript)


class NewNote(Body):
    text = FreeText()


@route("POST", "/runs/<name:id>/notes", Permission.OPERATE_LAB, body=NewNote)
def add_note(actor: Actor, id: str, text: str) -> None:
    reading.add_note(actor, reading.access_run(actor, id), text)


@route("GET", "/runs/<name:id>/receipt", Permission.READ_LAB, answer="application/json")
def get_run_receipt(actor: Actor, id: str) -> Response:
    """Get a run's receipt, which `airlock log receipt` checks offline."""
    return Response(make_receipt(reading.access_run(actor, id)))


class Erasure(Body):
    reason = serializers.CharField(max_length=200, default="", help_text="It stands in the header, for good.")


@route("POST", "/runs/<name:id>/erase", Permission.CONFIGURE_LAB, body=Erasure, answer=RunAnswer)
def erase_run(actor: Actor, id: str, reason: str) -> Run:
    """Destroy the key of the run's payloads, and of its children's. This cannot be undone."""
    erasure.erase_run(reading.access_run(actor, id), by=actor.name, reason=reason)
    return reading.access_run(actor, id)


class Retention(Body):
    retention_days = count_field(min_value=1, max_value=36500, allow_null=True)


@route("GET", "/retention", Permission.READ_LAB, answer=Retention)
def get_retention(actor: Actor) -> Log:
    return own_log(actor)


@route("PUT", "/retention", Permission.CONFIGURE_LAB, body=Retention, answer=Retention)
def set_retention(actor: Actor, retention_days: int | None) -> Log:
    """Erase each run this many days after it was logged, unless an open audit covers it. Null keeps runs for good."""
    erasure.set_retention(actor, own_log(actor), retention_days)
    return own_log(actor)
