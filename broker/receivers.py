"""Holds what the packages below set off in this one. `airlock_core/wiring.py` connects each function."""

from typing import Any

from broker.budgets.controls import bump_revision
from broker.models import Call, CallState, Controls
from evidence.models import Log


def make_controls(instance: Log, created: bool, raw: bool, **_: Any) -> None:
    if created and instance.lab_id and not raw:
        Controls.objects.create(log=instance)


def reload_setup(log_id: int, **_: Any) -> None:
    bump_revision(log_id)


def count_held_calls() -> float:
    """Count the calls that wait for a person."""
    return Call.objects.filter(due__isnull=False, state=CallState.HELD).count()
