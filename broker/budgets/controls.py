"""Keeps a lab's daily budget, and the revision by which every node knows that its set-up changed."""

from airlock_core.models import new_id
from airlock_core.tenants.access import Actor
from broker.models import Controls
from evidence.formats.headers import Kind
from evidence.log.appending import appending


def bump_revision(log_id: int) -> None:
    Controls.objects.filter(pk=log_id).update(revision=new_id())


def set_daily_limits(
    actor: Actor, log_id: int, *, calls: int | None, cost: int | None, seconds: int | None, tokens: int | None = None
) -> None:
    """Set a lab's daily budget.

    None is no limit. A day is a UTC day, and its seconds are those spent waiting for tool servers.
    """
    with appending(log_id) as log:
        limits = {"max_calls": calls, "max_cost": cost, "max_time": None if seconds is None else seconds * 1000}
        limits["max_tokens"] = tokens
        Controls.objects.filter(pk=log_id).update(**limits)
        log.append(Kind.LIMITS_SET, {"by": actor.name, **{k: str(v) for k, v in limits.items() if v is not None}})
