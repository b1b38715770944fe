"""Holds the write buffer of the rows behind budgets. In one block of a log, each is read once and written once."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from airlock_core.db import sql
from airlock_core.db.transactions import Read
from airlock_core.db.writes import Writes
from airlock_core.errors import Unauthenticated
from broker.models import Grant
from evidence.log.appending import Appender

_READ = """
SELECT r.id, r.state, r.labels, r.sealed_key, g.lineage, g.tools, g.exposure,
       g.max_calls, g.max_cost, g.deadline, g.used_calls, g.used_cost, g.granted_models, g.max_tokens, g.used_tokens,
       c.revision, c.max_calls, c.max_cost, c.max_time, c.day, c.max_tokens,
       c.used_calls, c.used_cost, c.used_time, c.used_tokens
FROM broker_grant g JOIN evidence_run r ON r.id = g.run_id JOIN broker_controls c ON c.log_id = r.log_id
WHERE r.log_id = %s AND g.run_id IN """
_CHARGE_GRANT = """
UPDATE broker_grant SET used_calls = used_calls + %s, used_cost = used_cost + %s, used_tokens = used_tokens + %s
WHERE run_id = %s"""
_EXPOSE = "UPDATE broker_grant SET exposure = %s WHERE run_id = %s"
_CHARGE_DAY = """
UPDATE broker_controls SET day = %s,
    used_calls = %s + CASE WHEN day = %s THEN used_calls ELSE 0 END,
    used_cost = %s + CASE WHEN day = %s THEN used_cost ELSE 0 END,
    used_time = %s + CASE WHEN day = %s THEN used_time ELSE 0 END,
    used_tokens = %s + CASE WHEN day = %s THEN used_tokens ELSE 0 END
WHERE log_id = %s AND day <= %s"""


def grants_of_runs(log_id: int, runs: list[str]) -> Read:
    return f"{_READ}({sql.marks(runs)})", [log_id, *runs]


class Use(NamedTuple):
    calls: int = 0
    cost: int = 0
    time: int = 0
    tokens: int = 0

    def plus(self, more: "Use") -> "Use":
        return Use(self.calls + more.calls, self.cost + more.cost, self.time + more.time, self.tokens + more.tokens)


@dataclass(slots=True)
class GrantRow:
    run: str
    state: str
    erased: bool
    labels: dict[str, str]
    lineage: list[str]
    tools: list[str]
    exposure: dict[str, list[str]]
    max_calls: int | None
    max_cost: int | None
    deadline: int | None
    used: Use
    models: list[str] = field(default_factory=list)
    max_tokens: int | None = None


class ControlsRow(NamedTuple):
    revision: str
    max_calls: int | None
    max_cost: int | None
    max_time: int | None
    day: int
    used: Use
    max_tokens: int | None = None


class BudgetRows:
    controls: ControlsRow
    """This is known once a grant has been read."""

    def __init__(self, log: Appender) -> None:
        self._log = log
        self._grants: dict[str, GrantRow] = {}
        self._run_charges: dict[str, Use] = defaultdict(Use)
        self._day_charges: dict[int, Use] = defaultdict(Use)
        self._exposed: set[str] = set()

    def add_grant(self, grant: Grant) -> None:
        """Store a new run's grant, after the run's own row, to which it refers."""
        self._log.flush()
        grant.save(force_insert=True)

    def grant(self, run: str) -> GrantRow:
        if run not in self._grants:
            for row in self._log.rows_of_runs(grants_of_runs, run, self._grants):
                if row[0] not in self._grants:
                    self._note(row)
        if run not in self._grants:
            raise Unauthenticated("This token's run is not known here.")
        return self._grants[run]

    def _note(self, row: tuple[Any, ...]) -> None:
        run, state, labels, sealed_key, lineage, tools, exposure, max_calls, max_cost, deadline, calls, cost = row[:12]
        models, max_tokens, tokens = row[12:15]
        self._log.know_key(run, sealed_key)
        self._grants[run] = GrantRow(
            run=run,
            state=state,
            erased=sealed_key is None,
            labels=json.loads(labels),
            lineage=lineage.split(),
            tools=tools.split(),
            exposure=json.loads(exposure),
            max_calls=max_calls,
            max_cost=max_cost,
            deadline=deadline,
            used=Use(calls, cost, tokens=tokens),
            models=models.split(),
            max_tokens=max_tokens,
        )
        self.controls = ControlsRow._make((*row[15:20], Use(*row[21:]), row[20]))

    def used_by(self, grant: GrantRow) -> Use:
        return grant.used.plus(self._run_charges.get(grant.run, Use()))

    def used_on(self, day: int) -> Use:
        stored = self.controls.used if self.controls.day == day else Use()
        return stored.plus(self._day_charges.get(day, Use()))

    def charge(
        self, runs: list[str], day: int, *, calls: int = 0, cost: int = 0, time: int = 0, tokens: int = 0
    ) -> None:
        more = Use(calls, cost, time, tokens)
        for run in runs:
            self._run_charges[run] = self._run_charges[run].plus(more)
        self._day_charges[day] = self._day_charges[day].plus(more)

    def expose(self, root: str, tool: str, tags: list[str]) -> None:
        """Note that a run's tree has used a tool.

        The mapping is replaced, so that a status that was taken earlier stays as it was.
        """
        grant = self.grant(root)
        grant.exposure = {**grant.exposure, tool: sorted({*tags, *grant.exposure.get(tool, [])})}
        self._exposed.add(root)

    def flush(self, writes: Writes) -> None:
        writes.change(_CHARGE_GRANT, [(use.calls, use.cost, use.tokens, run) for run, use in self._run_charges.items()])
        writes.change(_EXPOSE, [(json.dumps(self._grants[root].exposure), root) for root in self._exposed])
        days, log_id = sorted(self._day_charges.items()), self._log.log_id
        charges = [(d, use.calls, d, use.cost, d, use.time, d, use.tokens, d, log_id, d) for d, use in days]
        writes.change(_CHARGE_DAY, charges)
