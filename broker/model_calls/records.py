"""Writes the entries of a model call, and corrects its charge when it ends."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from airlock_core import clock
from broker.budgets.rows import BudgetRows
from broker.calls.scrubbing import Scrubber
from broker.model_calls.conversations import News
from broker.model_calls.rows import ModelCallRows
from evidence.formats.headers import Facts, Kind
from evidence.formats.model_turns import TEXT_CALL
from evidence.formats.steps import entry_of
from evidence.log.appending import Appender
from evidence.runs.transcripts import Call, Message, Step


class Ending(StrEnum):
    DONE = "done"
    FAILED = "failed"
    """The provider refused the request or was never reached, so nothing is charged."""
    CUT = "cut"
    UNKNOWN = "unknown"
    """The service stopped while it was open."""


@dataclass(frozen=True)
class Said:
    """Holds what goes into an answer's own entry. The local calls that were decided on have entries of their own."""

    steps: Sequence[Step] = ()
    of_the_broker: Sequence[Call] = ()
    cut: Sequence[Call] = ()
    """These were proposed in an answer that did not end, so the agent never got them."""
    unread: Sequence[str] = ()
    about: dict[str, Any] = field(default_factory=dict)


def _dumped(steps: Iterable[Step]) -> list[list[Any]]:
    return [list(entry_of(step)) for step in steps]


def _counts(steps: Sequence[Step], unread: Sequence[str]) -> Facts:
    messages, calls = (sum(isinstance(step, kind) for step in steps) for kind in (Message, Call))
    return {"messages": messages, "calls": calls, **({"unread": len(unread)} if unread else {})}


def log_news(
    log: Appender, run: str, call_id: str, news: News, facts: Facts, about: dict[str, Any], scrubber: Scrubber
) -> None:
    # A call that the agent only respelled was counted when it was proposed.
    counted = [s for s in news.earlier if news.history != "rewritten" or not isinstance(s, Call) or s.id == TEXT_CALL]
    facts = {
        "model_call": call_id,
        "history": news.history.value,
        **facts,
        **_counts([*counted, *news.latest], news.unread),
    }
    payload = {**about, "earlier": _dumped(news.earlier), "latest": _dumped(news.latest), "unread": news.unread}
    log.append(Kind.MODEL_REQUEST, facts, run=run, payload=scrubber.clean(payload))


def log_answer(log: Appender, run: str, call_id: str, ending: Ending, said: Said, facts: Facts) -> None:
    facts = {"model_call": call_id, "state": ending.value, **facts, **_counts([*said.steps, *said.cut], said.unread)}
    steps = {"said": _dumped(said.steps), "of_the_broker": _dumped(said.of_the_broker), "cut": _dumped(said.cut)}
    log.append(Kind.MODEL_ANSWER, facts, run=run, payload={**said.about, **steps, "unread": list(said.unread)})


def settle(
    log: Appender,
    call_id: str,
    lineage: list[str],
    reserved_at: int,
    *,
    input_tokens: int,
    output_tokens: int,
    cost: int,
) -> Facts:
    """Replace a call's reservation by what it used. If it was given up for lost, that estimate is replaced instead."""
    rows = log.buffer(ModelCallRows)
    before = rows.charged(call_id)
    if before.due is None:
        tokens_before, cost_before = before.input_tokens + before.output_tokens, before.cost
        rows.add_usage(lineage, -before.input_tokens, -before.output_tokens, -before.cost)
    else:
        tokens_before, cost_before = before.reserved_tokens, before.reserved_cost
    rows.add_usage(lineage, input_tokens, output_tokens, cost)
    rows.close(call_id, input_tokens, output_tokens, cost)
    more_tokens = input_tokens + output_tokens - tokens_before
    log.buffer(BudgetRows).charge(lineage, reserved_at // clock.DAY, cost=cost - cost_before, tokens=more_tokens)
    return {"input_tokens": input_tokens, "output_tokens": output_tokens, "cost": str(cost)}
