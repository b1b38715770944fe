"""Holds what the packages below set off in this one. `airlock_core/wiring.py` connects each function."""

from typing import Any

from django.db.models import Sum

from airlock_core import clock
from broker.budgets.controls import bump_revision
from broker.budgets.money import PLACES
from broker.models import Call, CallState, Controls, ModelCall
from evidence.models import Log


def make_controls(instance: Log, created: bool, raw: bool, **_: Any) -> None:
    if created and instance.lab_id and not raw:
        Controls.objects.create(log=instance)


def reload_setup(log_id: int, **_: Any) -> None:
    bump_revision(log_id)


def count_held_calls() -> float:
    """Count the calls that wait for a person."""
    return Call.objects.filter(due__isnull=False, state=CallState.HELD).count()


def count_open_model_calls() -> float:
    """Count the requests to models that have not ended."""
    return ModelCall.objects.filter(due__isnull=False).count()


def _used_today(column: str) -> int:
    return Controls.objects.filter(day=clock.now() // clock.DAY).aggregate(total=Sum(column))["total"] or 0


def count_tokens_today() -> float:
    """Count the tokens that all labs have used or reserved on this UTC day."""
    return _used_today("used_tokens")


def sum_cost_today() -> float:
    """Add up what all labs have spent or reserved on models and tools on this UTC day."""
    return _used_today("used_cost") / 10**PLACES
