"""What a lab's brokered runs spent in a period, and which budgets ran out."""

from dataclasses import dataclass

from django.db.models import Count, F, Q, Sum

from airlock_core import clock
from broker.budgets.money import spelled
from broker.models import Controls, Grant
from evidence.models import Mode


@dataclass(frozen=True)
class Spend:
    calls: int
    tokens: int
    cost: str
    """This is of tools and models together, in the unit of the lab's own prices."""
    runs_out_of_budget: int
    daily_budget_spent: bool
    """This is of today, whatever the period."""


def spend_in(log_id: int, since: int, until: int) -> Spend:
    """Sum what the runs that started in the period have used so far. A child's use is within its root's."""
    started = Q(run__mode=Mode.BROKERED, run__log=log_id, run__started__gte=since, run__started__lt=until)
    is_root = Q(run__root_id=None)
    is_spent = Q(used_calls__gte=F("max_calls")) | Q(used_cost__gte=F("max_cost"), used_cost__gt=0)
    is_spent |= Q(used_tokens__gte=F("max_tokens"), used_tokens__gt=0)
    used = Grant.objects.filter(started, run__is_canary=False).aggregate(
        calls=Sum("used_calls", filter=is_root, default=0),
        cost=Sum("used_cost", filter=is_root, default=0),
        tokens=Sum("used_tokens", filter=is_root, default=0),
        spent=Count("pk", filter=is_spent),
    )
    return Spend(used["calls"], used["tokens"], spelled(used["cost"]), used["spent"], _daily_budget_is_spent(log_id))


def _daily_budget_is_spent(log_id: int) -> bool:
    lab = Controls.objects.get(log=log_id)
    limits = [(lab.max_calls, lab.used_calls), (lab.max_cost, lab.used_cost), (lab.max_time, lab.used_time)]
    limits.append((lab.max_tokens, lab.used_tokens))
    is_today = lab.day == clock.now() // clock.DAY
    return is_today and any(most is not None and used >= max(most, 1) for most, used in limits)
