"""A run's standing at one moment, and charging it. All of it runs while the lab's log is held, so it is exact."""

import json
import math
from dataclasses import dataclass
from typing import Any, NamedTuple

from airlock_core import clock
from airlock_core.db import sql
from airlock_core.errors import Unauthenticated
from broker.money import spelled
from broker.policy import Decision, denial
from evidence.appending import Appender
from evidence.run_rows import LIVE

_STANDING = """
SELECT r.state, r.labels, r.sealed_key, g.lineage, g.tools, c.revision,
       g.max_calls, g.used_calls, g.max_cost, g.used_cost, g.deadline, g.exposure,
       c.day, c.max_calls, c.used_calls, c.max_cost, c.used_cost, c.max_time, c.used_time
FROM broker_grant g JOIN evidence_run r ON r.id = g.run_id JOIN broker_controls c ON c.log_id = r.log_id
WHERE g.run_id = %s AND r.log_id = %s"""
_ABOVE = "SELECT max_calls, used_calls, max_cost, used_cost, deadline, exposure FROM broker_grant WHERE run_id = %s"
_CHARGE_DAY = """
UPDATE broker_controls SET day = %s,
    used_calls = %s + CASE WHEN day = %s THEN used_calls ELSE 0 END,
    used_cost = %s + CASE WHEN day = %s THEN used_cost ELSE 0 END,
    used_time = %s + CASE WHEN day = %s THEN used_time ELSE 0 END
WHERE log_id = %s AND day <= %s"""


class Account(NamedTuple):
    """One budget that a call must fit in."""

    whose: str
    max_calls: int | None
    used_calls: int
    max_cost: int | None
    used_cost: int
    out_of_time: bool

    def shortfall(self, price: int) -> str | None:
        if self.max_calls is not None and self.used_calls >= self.max_calls:
            return f"{self.whose} budget of {self.max_calls:,} calls is spent."
        if self.max_cost is not None and self.used_cost + price > self.max_cost:
            left = spelled(max(0, self.max_cost - self.used_cost))
            return f"{self.whose} cost budget has {left} left, and this call costs {spelled(price)}."
        return f"{self.whose} budget of seconds is spent." if self.out_of_time else None


@dataclass(frozen=True, slots=True)
class Standing:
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


def _json(value: Any) -> Any:
    return json.loads(value) if isinstance(value, str) else value


def standing_of(log: Appender, run: str) -> Standing:
    found = sql.rows(_STANDING, [run, log.log_id])
    if not found:
        raise Unauthenticated("This token's run is not known here.")
    state, labels, sealed_key, lineage, tools, revision, *rest = found[0]
    log.know_key(run, sealed_key)
    lineage = lineage.split()
    grants = [*(sql.rows(_ABOVE, [above])[0] for above in lineage[:-1]), rest[:6]]
    accounts = [
        Account(
            "The run's" if who == run else "Its parent's", *grant[:4], grant[4] is not None and log.time >= grant[4]
        )  # type: ignore[call-arg]
        for who, grant in zip(lineage, grants, strict=True)
    ]
    day, max_calls, calls, max_cost, cost, max_time, time = rest[6:]
    if day != log.time // clock.DAY:
        calls = cost = time = 0
    accounts.append(
        Account("The lab's daily", max_calls, calls, max_cost, cost, max_time is not None and time >= max_time)
    )
    exposure = json.loads(grants[0][5])
    left = min(((grant[4] - log.time) / 1000 for grant in grants if grant[4] is not None), default=math.inf)
    return Standing(
        run, state, sealed_key is None, _json(labels), lineage, tools.split(), revision, exposure, accounts, left
    )


def reserve(log: Appender, standing: Standing, tool: str, tags: list[str], price: int) -> None:
    """Charge a call before it is made. What it will read counts as read from now, so a racing call sees it."""
    _charge(log.log_id, standing.lineage, log.time, calls=1, cost=price)
    if not set(tags) <= set(standing.exposure.get(tool, [])) or tool not in standing.exposure:
        exposure = {**standing.exposure, tool: sorted({*tags, *standing.exposure.get(tool, [])})}
        sql.execute(
            "UPDATE broker_grant SET exposure = %s WHERE run_id = %s", [json.dumps(exposure), standing.lineage[0]]
        )


def settle(log: Appender, lineage: list[str], reserved_at: int, *, refund: int, milliseconds: int) -> None:
    """A call that never reached its server costs nothing, but still counts as a call."""
    _charge(log.log_id, lineage if refund else [], reserved_at, cost=-refund, time=milliseconds)


def _charge(log_id: int, lineage: list[str], when: int, *, calls: int = 0, cost: int = 0, time: int = 0) -> None:
    if lineage:
        statement = "UPDATE broker_grant SET used_calls = used_calls + %s, used_cost = used_cost + %s WHERE run_id IN "
        sql.execute(f"{statement}({sql.marks(lineage)})", [calls, cost, *lineage])
    day = when // clock.DAY
    sql.execute(_CHARGE_DAY, [day, calls, day, cost, day, time, day, log_id, day])
