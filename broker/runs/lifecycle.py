"""Registers a brokered run, renews its token, and ends it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from django.db.models import Q

from airlock_core import clock
from airlock_core.errors import BadInput, Conflict
from airlock_core.models import new_id
from airlock_core.operations.task_queue import enqueue
from airlock_core.tenants.access import Actor
from airlock_core.tenants.quotas import Quota, charge
from broker.budgets.charging import covers, covers_model
from broker.budgets.rows import BudgetRows
from broker.calls.holds import expire_holds_of
from broker.models import Controls, Grant, SeenPart, ServerKind, ToolServer
from broker.runs.tokens import issue_token
from broker.tools.setups import setup_of
from evidence.formats.headers import Kind
from evidence.log.appending import Appender, appending
from evidence.log.reading import entry_of_kind
from evidence.models import Log, Mode, Run
from evidence.runs.recording import registration_facts
from evidence.runs.rows import LIVE, Private
from evidence.runs.transcripts import JobRef

MAX_DEPTH = 8
_RECHECK_AFTER = 2 * clock.SECOND
ABANDONED_AFTER = 10 * clock.MINUTE
"""A run is abandoned this long after its last token expired."""


@dataclass(frozen=True)
class Budget:
    """Limits what a run may use.

    None is no limit. `seconds` is the time from registration, and `cost` is in billionths.
    """

    calls: int | None = None
    cost: int | None = None
    seconds: float | None = None
    tokens: int | None = None


@dataclass(frozen=True)
class NewRun:
    task: str = ""
    labels: Mapping[str, str] = field(default_factory=dict)
    tools: Sequence[str] = ()
    budget: Budget = Budget()
    job: JobRef | None = None
    parent: Run | None = None
    boundary: int | None = None
    """The log entry of the result that measured its sandbox."""
    models: Sequence[str] = ()


def log_registration(log: Appender, run_id: str, new: NewRun, private: Private) -> None:
    facts = registration_facts(Mode.BROKERED, log.time, new.labels, new.job)
    if new.parent:
        facts |= {"parent": new.parent.id, "root": new.parent.root_id or new.parent.id}
    if new.boundary is not None:
        facts["boundary"] = new.boundary
    granted = {"tools": list(new.tools), "models": list(new.models), "budget": vars(new.budget)}
    log.register_run(run_id, facts, {"task": new.task, **granted}, private)


def register_run(log: Log, new: NewRun) -> tuple[Run, str]:
    """Log a new run, and return it with its token."""
    run_id = new_id()
    token, expires = issue_token(log, run_id)
    with appending(log.pk) as appender:
        controls = Controls.objects.get(pk=log.pk)
        if controls.stopped:
            raise Conflict(
                "This lab's runs are stopped. An operator can undo that with POST /resume.", code="lab-stopped"
            )
        setup = setup_of(log.pk, controls.revision)
        _check_tools(new.tools, set(setup.tools))
        _check_models(new.models, set(setup.providers))
        if new.boundary is not None:
            entry_of_kind(log.pk, new.boundary, Kind.BOUNDARY_MEASURED)
        assert log.lab_id
        charge(log.lab_id, Quota.RUNS)
        _recheck_servers(appender, new.tools)
        lineage = [*(_lineage_under(new.parent, new.tools, new.models) if new.parent else []), run_id]
        log_registration(appender, run_id, new, Private())
        grant = Grant(
            run_id=run_id,
            lineage=" ".join(lineage),
            tools=" ".join(new.tools),
            max_calls=new.budget.calls,
            max_cost=new.budget.cost,
            deadline=None if new.budget.seconds is None else appender.time + round(new.budget.seconds * 1000),
            token_expires=expires,
            granted_models=" ".join(new.models),
            max_tokens=new.budget.tokens,
        )
        appender.buffer(BudgetRows).add_grant(grant)
    return Run.objects.get(pk=run_id), token


def _check_tools(wanted: Sequence[str], known: set[str]) -> None:
    known |= {f"{name.partition('.')[0]}.*" for name in known}
    if unknown := [name for name in wanted if name not in known]:
        raise BadInput(
            f"There is no tool {unknown[0]!r}. Name each as `server.tool` or `server.*`.", code="unknown-tool"
        )


def _check_models(wanted: Sequence[str], providers: set[str]) -> None:
    if wanted and not providers:
        raise BadInput("The lab has no model provider yet. Add one with `airlock models add`.", code="unknown-model")
    for name in wanted:
        provider, _, model = name.partition("/")
        if provider not in providers or model.split() != [model]:
            raise BadInput(
                f"There is no model {name!r}. Name each as `provider/model` or `provider/*`. The lab's providers are: "
                f"{', '.join(sorted(providers))}.",
                code="unknown-model",
            )


def _recheck_servers(log: Appender, tools: Sequence[str]) -> None:
    """Have the run's servers listed again in the background, so that a changed definition is suspended about when a run
    begins.
    """
    used = ToolServer.objects.filter(log_id=log.log_id, name__in={name.partition(".")[0] for name in tools})
    stale = used.filter(checked_at__lt=log.time - _RECHECK_AFTER, recheck=False).exclude(kind=ServerKind.HTTP)
    if stale.update(recheck=True):
        enqueue("broker.tasks.rediscover_servers", log.log_id)


def _lineage_under(parent: Run, tools: Sequence[str], models: Sequence[str]) -> list[str]:
    above = Grant.objects.filter(run=parent, run__state=LIVE).first()
    if above is None:
        raise Conflict("The parent is not a live brokered run.", code="run-not-live")
    if wider := [name for name in tools if not covers(above.tools.split(), name)]:
        raise BadInput(
            f"A child run can only narrow its parent's tools, which lack {wider[0]}.", code="tool-not-granted"
        )
    if wider := [name for name in models if not covers_model(above.granted_models.split(), name)]:
        raise BadInput(
            f"A child run can only narrow its parent's models, which lack {wider[0]}.", code="model-not-granted"
        )
    if len(above.lineage.split()) >= MAX_DEPTH:
        raise BadInput(f"Runs may be nested at most {MAX_DEPTH} deep.", code="too-deep")
    return above.lineage.split()


def renew_token(log_id: int, run_id: str) -> str:
    """Issue a new token for a live run.

    Its parents count as attended to as well, so that they are not taken for abandoned.
    """
    with appending(log_id):
        grant = Grant.objects.filter(run_id=run_id, run__state=LIVE).select_related("run__log").first()
        if grant is None:
            raise Conflict("Only a live brokered run has a token.", code="run-not-live")
        token, expires = issue_token(grant.run.log, run_id)
        Grant.objects.filter(pk__in=grant.lineage.split()).update(token_expires=expires)
    return token


def end_run(run: Run, outcome: str, *, by: str) -> None:
    """End a run and those under it. Every node sees it with the next call. Ending it again changes nothing."""
    with appending(run.log_id) as log:
        tree = Run.objects.filter(Q(pk=run.id) | Q(root_id=run.root_id or run.id), state=LIVE)
        for member in tree.filter(grant__lineage__contains=run.id).values_list("pk", flat=True):
            _end(log, member, outcome, by)


def _end(log: Appender, run_id: str, outcome: str, by: str) -> None:
    expire_holds_of(log, run_id)
    SeenPart.objects.filter(run_id=run_id).delete()
    log.append(Kind.RUN_FINISHED, {"outcome": outcome, "by": by}, run=run_id)


def revoke_all(actor: Actor, log_id: int, *, stop: bool) -> int:
    """Revoke every live run. With `stop`, no new one starts until `resume`."""
    with appending(log_id) as log:
        if stop:
            _set_stopped(log, actor, True)
        live = list(Run.objects.filter(log_id=log_id, state=LIVE).values_list("pk", flat=True))
        for run_id in live:
            _end(log, run_id, "revoked", actor.name)
    return len(live)


def resume(actor: Actor, log_id: int) -> None:
    with appending(log_id) as log:
        _set_stopped(log, actor, False)


def _set_stopped(log: Appender, actor: Actor, stopped: bool) -> None:
    if Controls.objects.filter(pk=log.log_id, stopped=not stopped).update(stopped=stopped):
        log.append(Kind.LIMITS_SET, {"by": actor.name, "stopped": int(stopped)})


def expire_abandoned() -> None:
    for run in Run.objects.filter(state=LIVE, grant__token_expires__lt=clock.now() - ABANDONED_AFTER):
        end_run(run, "expired", by="airlock")
