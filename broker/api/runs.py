"""Registers and ends runs, and sets the lab's limits."""

from typing import Any

from django.conf import settings
from rest_framework import serializers

from airlock_core import clock
from airlock_core.api.fields import Body, FreeText, Moment, count_field, labels_field, name_field
from airlock_core.api.routing import route
from airlock_core.tenants.access import Actor, Permission
from broker.budgets.controls import set_daily_limits
from broker.budgets.money import Money
from broker.models import Controls
from broker.runs import lifecycle
from evidence.api.runs import RunAnswer
from evidence.api.traces import JobBody
from evidence.log.reading import own_log
from evidence.models import Log, Run
from evidence.runs.reading import access_run
from evidence.runs.transcripts import JobRef


class BudgetBody(Body):
    calls = count_field(default=None, allow_null=True)
    cost = Money(default=None, allow_null=True)
    seconds = serializers.FloatField(default=None, allow_null=True, min_value=0, max_value=10**9, help_text="From now.")
    tokens = count_field(default=None, allow_null=True, help_text="Of its model calls, prompts and answers together.")


class NewRunBody(Body):
    task = FreeText(default="")
    labels = labels_field(default=dict)
    tools = serializers.ListField(child=name_field(), default=list, max_length=2000)
    models = serializers.ListField(
        child=serializers.CharField(max_length=300),
        default=list,
        max_length=200,
        help_text="`provider/model` or `provider/*`.",
    )
    budget = BudgetBody(default=dict, allow_null=True)
    job = JobBody(default=None, allow_null=True)
    parent: Any = name_field(default=None, allow_null=True, help_text="A live run, whose budget this one shares.")
    boundary = count_field(default=None, allow_null=True, help_text="The log entry of its sandbox's boundary result.")


class TokenAnswer(serializers.Serializer):
    id = serializers.CharField()
    token = serializers.CharField()
    expires_in = serializers.IntegerField()


class ProviderOfRun(serializers.Serializer):
    name = serializers.CharField()
    kind = serializers.CharField()


class NewRunAnswer(TokenAnswer):
    model_providers = ProviderOfRun(many=True, help_text="Each is served at `/models/NAME`.")


def _issued(run_id: str, token: str) -> dict[str, Any]:
    return {"id": run_id, "token": token, "expires_in": settings.AIRLOCK_TOKEN_SECONDS}


@route(
    "POST",
    "/runs",
    Permission.OPERATE_LAB,
    body=NewRunBody,
    answer=NewRunAnswer,
    status=201,
    example={"task": "Pay the invoice", "labels": {"model": "m1"}, "budget": {"calls": 50}, "job": {"id": "4711"}},
)
def register_run(actor: Actor, budget: Any, job: Any, parent: str | None, **fields: Any) -> dict[str, Any]:
    """Register a run. Labels and job are logged now, and never change.

    With a run's token in place of an API key, it registers a child of that run. Tools and models that are left out are
    then the parent's.
    """
    return register_under(own_log(actor), access_run(actor, parent) if parent else None, budget, job, **fields)


def register_under(log: Log, above: Run | None, budget: Any, job: Any, **fields: Any) -> dict[str, Any]:
    if above:
        fields["labels"], job = {**fields["labels"], **above.labels}, above.job
    new = lifecycle.NewRun(
        budget=lifecycle.Budget(**budget or {}), job=JobRef(**job) if job else None, parent=above, **fields
    )
    run, token = lifecycle.register_run(log, new)
    named = list(dict.fromkeys(model.partition("/")[0] for model in new.models))
    kinds = dict(log.model_providers.filter(name__in=named).values_list("name", "kind"))
    return {**_issued(run.id, token), "model_providers": [{"name": n, "kind": kinds[n]} for n in named if n in kinds]}


class GrantAnswer(serializers.Serializer):
    calls = serializers.IntegerField(source="max_calls", allow_null=True)
    cost = Money(source="max_cost", allow_null=True)
    deadline = Moment(allow_null=True)
    used_calls = serializers.IntegerField()
    used_cost = Money()
    tokens = serializers.IntegerField(source="max_tokens", allow_null=True)
    used_tokens = serializers.IntegerField(help_text="Like `used_cost`, it includes what open model calls reserve.")


class UsageAnswer(serializers.Serializer):
    input_tokens = serializers.IntegerField(help_text="Cached ones included.")
    output_tokens = serializers.IntegerField(help_text="Reasoning included.")
    cost = Money(source="model_cost")


class RunDetail(RunAnswer):
    budget = GrantAnswer(source="grant", allow_null=True)
    usage = UsageAnswer(source="grant", allow_null=True, help_text="Of its model calls and its children's.")
    tools = serializers.SerializerMethodField()
    models = serializers.SerializerMethodField()

    def get_models(self, run: Run) -> list[str]:
        return run.grant.granted_models.split() if hasattr(run, "grant") else []

    def get_tools(self, run: Run) -> list[str]:
        return run.grant.tools.split() if hasattr(run, "grant") else []


@route("GET", "/runs/<name:id>", Permission.READ_LAB, answer=RunDetail)
def get_run(actor: Actor, id: str) -> Run:
    return access_run(actor, id)


class Finish(Body):
    outcome = serializers.ChoiceField(["finished", "failed"], default="finished")


@route("POST", "/runs/<name:id>/finish", Permission.OPERATE_LAB, body=Finish, answer=RunDetail)
def finish_run(actor: Actor, id: str, outcome: str) -> Run:
    lifecycle.end_run(access_run(actor, id), outcome, by=actor.name)
    return access_run(actor, id)


@route("POST", "/runs/<name:id>/revoke", Permission.OPERATE_LAB, answer=RunDetail)
def revoke_run(actor: Actor, id: str) -> Run:
    """Revoke a run. This takes effect on its next call, and its children's, on every node."""
    lifecycle.end_run(access_run(actor, id), "revoked", by=actor.name)
    return access_run(actor, id)


@route("POST", "/runs/<name:id>/token", Permission.OPERATE_LAB, answer=TokenAnswer)
def renew_token(actor: Actor, id: str) -> dict[str, Any]:
    """Issue a new token for a live run. The run's own token may ask for it too."""
    return _issued(id, lifecycle.renew_token(access_run(actor, id).log_id, id))


class Revoked(serializers.Serializer):
    revoked = serializers.IntegerField()


@route("POST", "/runs/revoke", Permission.OPERATE_LAB, answer=Revoked)
def revoke_all_runs(actor: Actor) -> dict[str, int]:
    return {"revoked": lifecycle.revoke_all(actor, own_log(actor).pk, stop=False)}


@route("POST", "/stop", Permission.OPERATE_LAB, answer=Revoked)
def stop_lab(actor: Actor) -> dict[str, int]:
    """Revoke every live run, and refuse new ones until `POST /resume`."""
    return {"revoked": lifecycle.revoke_all(actor, own_log(actor).pk, stop=True)}


@route("POST", "/resume", Permission.OPERATE_LAB)
def resume_lab(actor: Actor) -> None:
    lifecycle.resume(actor, own_log(actor).pk)


class DailyLimits(Body):
    calls = count_field(default=None, allow_null=True)
    cost = Money(default=None, allow_null=True)
    seconds = count_field(default=None, allow_null=True, max_value=10**12, help_text="Spent waiting for tool servers.")
    tokens = count_field(default=None, allow_null=True)


class LimitsAnswer(serializers.Serializer):
    stopped = serializers.BooleanField()
    daily = DailyLimits()
    used_today = DailyLimits()


@route("GET", "/limits", Permission.READ_LAB, answer=LimitsAnswer)
def get_limits(actor: Actor) -> dict[str, Any]:
    now = Controls.objects.get(log__lab=actor.organisation)
    today = now.day == clock.now() // clock.DAY
    return {
        "stopped": now.stopped,
        "daily": {
            "calls": now.max_calls,
            "cost": now.max_cost,
            "seconds": now.max_time and now.max_time // 1000,
            "tokens": now.max_tokens,
        },
        "used_today": {
            "calls": now.used_calls * today,
            "cost": now.used_cost * today,
            "seconds": now.used_time * today // 1000,
            "tokens": now.used_tokens * today,
        },
    }


@route("PUT", "/limits", Permission.CONFIGURE_LAB, body=DailyLimits, answer=LimitsAnswer, example={"cost": "250.00"})
def set_limits(actor: Actor, **limits: Any) -> dict[str, Any]:
    """Set the whole lab's budget for each UTC day."""
    set_daily_limits(actor, own_log(actor).pk, **limits)
    return get_limits(actor)
