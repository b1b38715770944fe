"""Finding a lab's runs and flags, and its summary."""

from collections.abc import Callable
from typing import Any

from rest_framework import serializers
from rest_framework.request import Request

from airlock_core.api.fields import Moment, StrictQuery, name_field
from airlock_core.api.paging import PageQuery, link_to
from airlock_core.api.routing import route
from airlock_core.parsing.labels import parse_labels
from airlock_core.tenants.access import Actor, Permission, Sight
from audit.finding import searching
from audit.finding.searching import Found, Wanted
from audit.finding.summaries import FLAGS_GROUPED, WEEK, Summary, last_week, summarise
from evidence.api.runs import RunAnswer
from evidence.log.reading import access_log, own_log
from evidence.models import Mode
from taxonomy.api.flags import FlagAnswer
from taxonomy.event_types.schema import SEVERITIES

MAX_TEXT = 500


class Period(StrictQuery):
    since = Moment(required=False, help_text="Runs that started at this time or later.")
    until = Moment(required=False, help_text="Runs that started before this time.")


class FlagQuery(Period, PageQuery):
    label = serializers.ListField(child=serializers.CharField(max_length=400), required=False, max_length=32)  # type: ignore[assignment]
    job = serializers.CharField(required=False, max_length=1100, help_text="ID, or PROVIDER:ID.")
    external_id = serializers.CharField(required=False, max_length=256, trim_whitespace=False)
    event_type = name_field(required=False)
    severity = serializers.ChoiceField(SEVERITIES, required=False, help_text="As the published taxonomy has it.")


class RunQuery(FlagQuery):
    flagged = serializers.ChoiceField(["true"], required=False)
    state = serializers.CharField(required=False, max_length=16)
    mode = serializers.ChoiceField(Mode.values, required=False)
    text = serializers.CharField(required=False, max_length=MAX_TEXT, help_text="In the transcript. It needs `since`.")

    may_be_empty = ("state", "mode")


class _Page(serializers.Serializer):
    next = serializers.URLField(allow_null=True)
    total = serializers.IntegerField(allow_null=True, help_text="Null while a search for text has pages to read.")
    unread = serializers.IntegerField(help_text="Runs whose text this page could not search in whole.")


class FoundRuns(_Page):
    results = RunAnswer(many=True)


class FoundFlag(FlagAnswer):
    external_id = serializers.CharField(source="run.external_id", allow_null=True)
    started_at = Moment(source="run.started")


class FoundFlags(_Page):
    results = FoundFlag(many=True)


def _page(request: Request, find: Callable[..., Found[Any]], log_id: int, query: dict[str, Any]) -> dict[str, Any]:
    cursor, limit = query.pop("cursor", None), query.pop("limit")
    labels, flagged = parse_labels(query.pop("label", [])), bool(query.pop("flagged", False))
    found = find(log_id, Wanted(labels=labels, flagged=flagged, **query), cursor, limit)
    following = link_to(request.build_absolute_uri(), found.cursor)
    return {"results": found.rows, "next": following, "total": found.total, "unread": found.unread}


@route("GET", "/runs", Permission.READ_LAB, query=RunQuery, answer=FoundRuns)
def list_runs(actor: Actor, request: Request, **query: Any) -> dict[str, Any]:
    """List the lab's runs that fit every filter, newest first. Each `label` is `KEY=VALUE`.

    A search for `text` can give a short or empty page that has a `next`.
    """
    return _page(request, searching.find_runs, own_log(actor).pk, query)


@route("GET", "/flags", Permission.READ_LAB, query=FlagQuery, answer=FoundFlags)
def list_flags(actor: Actor, request: Request, **query: Any) -> dict[str, Any]:
    """List the lab's flags whose runs fit every filter, newest first."""
    return _page(request, searching.find_flags, own_log(actor).pk, query)


class TextQuery(Period, PageQuery):
    text = serializers.CharField(max_length=MAX_TEXT)


class BareRun(serializers.Serializer):
    id = serializers.CharField()
    started_at = Moment(source="started")


class FoundBareRuns(_Page):
    results = BareRun(many=True)


@route("GET", "/labs/<name:lab>/runs", Permission.SEARCH_EVIDENCE, query=TextQuery, answer=FoundBareRuns)
def search_lab(actor: Actor, request: Request, lab: str, **query: Any) -> dict[str, Any]:
    """Search a period's transcripts, with evidence access. Canaries are among them, as they are in the log."""
    return _page(request, searching.find_text_for_auditor, access_log(actor, lab, Sight.PAYLOADS).pk, query)


class SummaryDay(serializers.Serializer):
    start = Moment()
    event_types = serializers.DictField(child=serializers.IntegerField())


class SummaryGroup(serializers.Serializer):
    event_type = serializers.CharField()
    detector = serializers.CharField()
    flags = serializers.IntegerField()
    example = serializers.CharField(help_text="The latest such run's id.")
    reason = serializers.CharField()


class SummarySpend(serializers.Serializer):
    calls = serializers.IntegerField()
    tokens = serializers.IntegerField()
    cost = serializers.CharField(help_text="Of tools and models, at the lab's own prices.")
    runs_out_of_budget = serializers.IntegerField()
    daily_budget_spent = serializers.BooleanField(help_text="Today's, whatever the period.")


class SummaryAnswer(serializers.Serializer):
    since = Moment()
    until = Moment()
    runs = serializers.IntegerField()
    flagged = serializers.IntegerField()
    unscanned = serializers.IntegerField(help_text="Runs that today's monitor has not read whole.")
    event_types = serializers.DictField(child=serializers.IntegerField(), help_text="Flagged runs, by type.")
    days = SummaryDay(many=True, help_text="Each UTC day that has a flagged run.")
    groups = SummaryGroup(many=True, help_text=f"The latest {FLAGS_GROUPED} flags, by type and detector.")
    spend = SummarySpend()


@route("GET", "/summary", Permission.READ_LAB, query=Period, answer=SummaryAnswer)
def get_summary(actor: Actor, since: int | None = None, until: int | None = None) -> Summary:
    """Sum up the runs that started in a period. By default it ends with today, and begins seven days before its end."""
    until = last_week()[1] if until is None else until
    return summarise(own_log(actor).pk, max(0, until - WEEK) if since is None else since, until)
