"""Reads a run's status at one moment, and charges its budgets.

All of it runs while the lab's log is held, so it is exact.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from airlock_core import clock
from broker.budgets.money import spelled
from broker.budgets.rows import BudgetRows
from broker.policy.deciding import Decision, denial
from evidence.log.appending import Appender
from evidence.runs.rows import LIVE


class Account(NamedTuple):
    """Describes one budget that a call must fit in."""

    whose: str
    max_calls: int | None
    used_calls: int
    max_cost: int | None
    used_cost: int
    out_of_time: bool
    max_tokens: int | None = None
    used_tokens: int = 0
    run: str = ""
    """It is empty for the lab's own."""

    def shortfall(self, price: int) -> str | None:
        if self.max_calls is not None and self.used_calls >= self.max_calls:
            return f"{self.whose} budget of {self.max_calls:,} calls is spent."
        if self.max_cost is not None and self.used_cost + price > self.max_cost:
            left = spelled(max(0, self.max_cost - self.used_cost))
            return f"{self.whose} cost budget has {left} left, and this call costs {spelled(price)}."
        return f"{self.whose} budget of seconds is spent." if self.out_of_time else None


@dataclass(frozen=True, slots=True)
class RunStatus:
    run: str
    state: str
    erased: bool
    labels: dict[str, str]
    lineage: list[str]
    tools: list[str]
    revision: str
    exposure: dict[str, list[str]]
    accounts: list[Account]
    seconds_left: float
    models: Sequence[str] = ()

    def may_use(self, tool: str) -> bool:
        return covers(self.tools, tool)

    def ended(self) -> Decision | None:
        return (
            None
            if self.state == LIVE
            else denial("run-not-live", f"This run is {self.state}, and can make no more calls.")
        )

    def shortfall(self, price: int) -> Decision | None:
        reason = next(filter(None, (account.shortfall(price) for account in self.accounts)), None)
        return denial("budget-spent", reason) if reason else None


def covers(granted: list[str], tool: str) -> bool:
    return tool in granted or f"{tool.partition('.')[0]}.*" in granted


def covers_model(granted: Sequence[str], model: str) -> bool:
    return model in granted or f"{model.partition('/')[0]}/*" in granted


def status_of(log: Appender, run: str) -> RunStatus:
    rows = log.buffer(BudgetRows)
    own = rows.grant(run)
    grants = [rows.grant(member) for member in own.lineage]
    accounts = []
    for grant in grants:
        used, late = rows.used_by(grant), grant.deadline is not None and log.time >= grant.deadline
        whose = "The run's" if grant is own else "Its parent's"
        accounts.append(
            Account(
                whose,
                grant.max_calls,
                used.calls,
                grant.max_cost,
                used.cost,
                late,
                grant.max_tokens,
                used.tokens,
                grant.run,
            )
        )
    lab, used = rows.controls, rows.used_on(log.time // clock.DAY)
    late = lab.max_time is not None and used.time >= lab.max_time
    accounts.append(
        Account(
            "The lab's daily", lab.max_calls, used.calls, lab.max_cost, used.cost, late, lab.max_tokens, used.tokens
        )
    )
    left = min(((grant.deadline - log.time) / 1000 for grant in grants if grant.deadline is not None), default=math.inf)
    return RunStatus(
        run,
        own.state,
        own.erased,
        own.labels,
        own.lineage,
        own.tools,
        lab.revision,
        grants[0].exposure,
        accounts,
        left,
        own.models,
    )


def reserve(log: Appender, status: RunStatus, tool: str, tags: list[str], price: int) -> None:
    """Charge a call before it is made. What it will read counts as read from now, so a racing call sees it."""
    rows = log.buffer(BudgetRows)
    rows.charge(status.lineage, log.time // clock.DAY, calls=1, cost=price)
    if tool not in status.exposure or not set(tags) <= set(status.exposure[tool]):
        rows.expose(status.lineage[0], tool, tags)


def settle(log: Appender, lineage: list[str], reserved_at: int, *, refund: int, milliseconds: int) -> None:
    """Correct a call's charge once it has ended.

    A call that never reached its server costs nothing, but still counts as a call.
    """
    log.buffer(BudgetRows).charge(lineage if refund else [], reserved_at // clock.DAY, cost=-refund, time=milliseconds)
