"""Does the first half of a model call, inside the lab's log: check it, reserve its budget, and log what is new."""

import json
from dataclasses import dataclass
from hashlib import sha256
from typing import NamedTuple

from airlock_core import clock
from airlock_core.errors import AirlockError, Forbidden, NotFound, TooOften
from airlock_core.models import new_id
from airlock_core.parsing.json_text import storable
from broker.budgets import charging, reserving
from broker.budgets.charging import Account, RunStatus, covers_model
from broker.budgets.money import spelled
from broker.budgets.prices import FREE, Price, Usage
from broker.budgets.reserving import Demand, Reservation, Room
from broker.budgets.rows import BudgetRows
from broker.calls.rows import CallRows
from broker.model_calls.leases import LEASE
from broker.model_calls.protocols.base import Json
from broker.model_calls.records import log_news
from broker.model_calls.requests import ModelRequest
from broker.model_calls.rows import ModelCallRows, NewModelCall
from broker.runs.tokens import Identity
from broker.tools.setups import ReadyProvider, Setup, setup_of
from evidence.formats.headers import Kind
from evidence.log.appending import Appender
from evidence.runs.transcripts import Result


class Reserved(TooOften):
    """Signals that the budget would hold this call, but for what calls that are still open have reserved."""

    code = "budget-reserved"


@dataclass(frozen=True, slots=True)
class Admitted:
    """Represents a model call whose entry is written and whose budget is reserved."""

    id: str
    status: RunStatus
    setup: Setup
    provider: ReadyProvider
    price: Price
    time: int
    likely_input: int
    output_limit: int | None
    owed: list[Json]


class Access(NamedTuple):
    status: RunStatus
    setup: Setup
    provider: ReadyProvider


def _access(log: Appender, identity: Identity, name: str, kind: str | None) -> Access:
    status = charging.status_of(log, identity.run)
    if ended := status.ended():
        raise Forbidden(ended.reason, code=ended.code)
    setup = setup_of(log.log_id, status.revision)
    if (provider := setup.providers.get(name)) is None:
        raise NotFound(f"This lab has no model provider {name[:64]!r}.", code="unknown-provider")
    if kind not in (None, provider.kind):
        raise NotFound(f"The provider {name} is of the kind {provider.kind}, and this route is for {kind}.")
    return Access(status, setup, provider)


def _require_granted(access: Access, models: list[str]) -> None:
    for model in (f"{access.provider.name}/{each}" for each in models):
        if not covers_model(access.status.models, model):
            granted = ", ".join(access.status.models) or "none"
            raise Forbidden(f"This run may not use {model[:300]}. Its models are: {granted}.", code="model-not-granted")


def admit_query(
    log: Appender, identity: Identity, name: str, kind: str | None, route: str, raw: bytes, models: list[str]
) -> Access:
    """Admit a request that costs nothing and gives no answer of a model's, such as a count of tokens."""
    access = _access(log, identity, name, kind)
    if not any(granted.startswith(f"{name}/") for granted in access.status.models):
        raise Forbidden(f"This run may use no model of {name}.", code="model-not-granted")
    _require_granted(access, models)
    payload = {"models": models, "bytes": len(raw), "sha256": sha256(raw).hexdigest()}
    log.append(Kind.MODEL_QUERY, {"provider": name, "route": route}, run=identity.run, payload=payload)
    return access


def admit(
    log: Appender, identity: Identity, name: str, request: ModelRequest, demand: Demand
) -> Admitted | AirlockError:
    """Admit a model request, or return the error that refuses it.

    A request that is refused is logged all the same, since it holds the results of the agent's last calls.
    """
    access, call_id = _access(log, identity, name, request.protocol.kind), new_id()
    status, setup, provider = access
    try:
        _require_granted(access, request.models)
        price = _price_of(access, request.models)
        reservation = _reservation(log, status.accounts, demand, price)
    except Forbidden as refusal:
        _log_request(log, access, call_id, request, refusal.code)
        return refusal

    owed = _log_request(log, access, call_id, request, "")
    log.buffer(BudgetRows).charge(
        status.lineage, log.time // clock.DAY, cost=reservation.cost, tokens=reservation.tokens
    )
    row = NewModelCall(
        id=call_id,
        log_id=log.log_id,
        lineage=" ".join(status.lineage),
        model=storable(f"{name}/{request.body['model']}"),
        time=log.time,
        due=log.time + LEASE,
        reserved_tokens=reservation.tokens,
        reserved_cost=reservation.cost,
        input_tokens=demand.likely_input,
        output_tokens=0,
        cost=price.cost_of(Usage(demand.likely_input)),
    )
    log.buffer(ModelCallRows).add(row)
    return Admitted(
        call_id, status, setup, provider, price, log.time, demand.likely_input, reservation.output_limit, owed
    )


def _log_request(log: Appender, access: Access, call_id: str, request: ModelRequest, refusal: str) -> list[Json]:
    """Log what is new in the request, and give the results that its provider is owed for denied calls."""
    run, rows = access.status.run, log.buffer(ModelCallRows)
    known = rows.known_among(run, {*request.conversation.keys, request.owed_key})
    news = request.conversation.news(known)
    rows.remember(run, news.keys)
    if any(isinstance(step, Result) for step in news.latest):
        log.buffer(CallRows).forget_proposals(run)
    about = {"model": request.body["model"], **({"tools": request.body.get("tools")} if news.has_new_tools else {})}
    facts = {"provider": access.provider.name, **({"refused": refusal} if refusal else {})}
    log_news(log, run, call_id, news, facts, about, access.provider.scrubber)
    return json.loads(known.get(request.owed_key) or "[]")


def _price_of(access: Access, models: list[str]) -> Price:
    """Return the price of a request to these models.

    Where a router may choose among models, each kind of token has its highest price.
    """
    prices, provider = access.provider.prices, access.provider.name
    limited = next((account for account in access.status.accounts if account.max_cost is not None), None)
    if limited and (unpriced := [model for model in models if model not in prices]):
        raise Forbidden(
            f"{limited.whose} budget limits cost, and {provider}/{unpriced[0][:200]} has no price. An admin can give "
            f"it one with `airlock models price {provider} MODEL=IN,OUT`.",
            code="model-not-priced",
        )
    return Price._make(map(max, FREE, *(prices.get(model, FREE) for model in models)))


def _room_in(accounts: list[Account]) -> Room:
    tokens = [each.max_tokens - each.used_tokens for each in accounts if each.max_tokens is not None]
    cost = [each.max_cost - each.used_cost for each in accounts if each.max_cost is not None]
    return Room(min(tokens, default=None), min(cost, default=None))


def _reservation(log: Appender, accounts: list[Account], demand: Demand, price: Price) -> Reservation:
    if late := next((account for account in accounts if account.out_of_time and account.run), None):
        raise Forbidden(f"{late.whose} budget of seconds is spent.", code="budget-spent")
    if reservation := reserving.beside_others(demand, price, _room_in(accounts)):
        return reservation
    short = [account for account in accounts if not reserving.beside_others(demand, price, _room_in([account]))]
    open_calls = log.buffer(ModelCallRows).open_calls()
    if busy := next((each for each in short if open_calls.filter(lineage__contains=each.run).exists()), None):
        raise Reserved(f"{busy.whose} budget is reserved by model calls that have not ended. Try again after them.")
    if reservation := reserving.alone(demand, price, _room_in(accounts)):
        return reservation
    spent = next((each for each in short if not reserving.alone(demand, price, _room_in([each]))), short[0])
    raise Forbidden(_why_spent(spent, demand), code="budget-spent")


def _why_spent(account: Account, demand: Demand) -> str:
    tokens, cost = _room_in([account])
    left = [f"{max(0, tokens):,} tokens"] if tokens is not None else []
    left += [f"a cost of {spelled(max(0, cost))}"] if cost is not None else []
    answer = f"an answer of up to {demand.output_limit:,}" if demand.output_limit else "an answer"
    return (
        f"{account.whose} budget has {' and '.join(left)} left, which is too little for a prompt of about "
        f"{demand.likely_input:,} tokens and {answer}."
    )
