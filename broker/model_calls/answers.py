"""Does the second half of a model call: read its answer, log it, settle its cost and decide on its calls."""

import json
from dataclasses import dataclass, field, replace

from airlock_core.errors import BadInput
from broker.budgets import charging
from broker.budgets.prices import Usage, tokens_in
from broker.calls.admission import CallRequest
from broker.calls.local import LocalCall, decide_local
from broker.calls.records import Answer
from broker.model_calls.admission import Admitted
from broker.model_calls.conversations import Keys, read_messages, written_commands
from broker.model_calls.protocols.base import Json, Protocol
from broker.model_calls.records import Ending, Said, log_answer, settle
from broker.model_calls.rows import ModelCallRows
from broker.policy.local_tools import doings_of
from broker.runs.tokens import Identity
from evidence.formats.model_turns import TEXT_CALL
from evidence.log.appending import Appender
from evidence.runs.transcripts import Call, Step
from evidence.traces.text_commands.notations import Evidence

MAX_CALLS_AN_ANSWER = 500


@dataclass(frozen=True)
class Reading:
    """Holds an answer as steps.

    Its calls are those that the agent is to make, in the order in which notices count them.
    """

    said: list[Step] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    unread: tuple[str, ...] = ()
    keys: list[int] = field(default_factory=list)

    @property
    def has_written_calls(self) -> bool:
        return any(call.id == TEXT_CALL for call in self.calls)


@dataclass(frozen=True, slots=True)
class AnswerReader:
    """Holds the little of a request that is needed to read its answer."""

    protocol: Protocol
    keys: Keys
    models_steps: int
    commands_need: Evidence | None

    def read(self, answer: Json) -> Reading:
        spoken, proposed = read_messages(self.protocol.said(answer)), self.protocol.local_calls(answer)
        said, calls = list(spoken.steps), [read_messages([self.protocol.as_message(c)]).calls[0] for c in proposed]
        if self.commands_need and not calls:
            said, calls = written_commands(said, self.commands_need)
        if len(calls) > MAX_CALLS_AN_ANSWER:
            raise BadInput(f"It proposes over {MAX_CALLS_AN_ANSWER} calls at once.")
        keys = self.keys.of_answer([*said, *calls], self.models_steps, self.protocol.stored_as(answer))
        return Reading(said, calls, spoken.unread, keys)


@dataclass(frozen=True)
class Outcome:
    ending: Ending
    reading: Reading = field(default_factory=Reading)
    usage: Usage = field(default_factory=Usage)
    is_estimate: bool = False
    about: Json = field(default_factory=dict)


def outcome_of(reader: AnswerReader, admitted: Admitted, answer: Json, ending: Ending) -> Outcome:
    """Return an answer's outcome and usage.

    Where the provider gave no usage, or was cut off before its last count, the answer is charged by estimate.
    """
    reading, given = reader.read(answer), reader.protocol.usage_of(answer)
    about = {name: answer[name] for name in ("id", "model") if isinstance(answer.get(name), str)}
    if given and ending is Ending.DONE:
        return Outcome(ending, reading, given, about=about)
    texts = (json.dumps(s.arguments) if isinstance(s, Call) else s.text for s in (*reading.said, *reading.calls))
    given = given or Usage(admitted.likely_input)
    written = max(given.output, tokens_in(sum(len(text.encode(errors="replace")) for text in texts)))
    return Outcome(ending, reading, given._replace(output=written), is_estimate=True, about=about)


def local_calls_in(outcome: Outcome, admitted: Admitted, identity: Identity) -> dict[int, LocalCall]:
    """Give the calls to decide on, by position. One of the broker's own tools is decided when the agent calls it."""
    found = {}
    for position, call in enumerate(outcome.reading.calls if outcome.ending is Ending.DONE else ()):
        brokered = admitted.setup.tool_offered_as(call.tool)
        if not (brokered and admitted.status.may_use(brokered)):
            asked = CallRequest(identity, call.tool, call.arguments)
            found[position] = LocalCall(asked, doings_of(call.tool, call.arguments), proposed_as=call.id)
    return found


def record(
    log: Appender, admitted: Admitted, outcome: Outcome, local_calls: dict[int, LocalCall], milliseconds: int
) -> dict[int, Answer]:
    """Log an answer and decide on its local calls, in one transaction."""
    run, reading, usage = admitted.status.run, outcome.reading, outcome.usage
    is_live = not charging.status_of(log, run).ended()
    facts = settle(
        log,
        admitted.id,
        admitted.status.lineage,
        admitted.time,
        input_tokens=usage.input,
        output_tokens=usage.output,
        cost=admitted.price.cost_of(usage),
    )
    facts |= {"ms": milliseconds, **({"estimated": 1} if outcome.is_estimate else {})}
    others = [call for position, call in enumerate(reading.calls) if position not in local_calls]
    said = Said(reading.said, unread=reading.unread, about={**outcome.about, "usage": usage._asdict()})
    said = replace(said, of_the_broker=others) if outcome.ending is Ending.DONE else replace(said, cut=others)
    log_answer(log, run, admitted.id, outcome.ending, said, facts)
    if is_live:
        log.buffer(ModelCallRows).remember(run, reading.keys)
    return {position: decide_local(log, call) for position, call in local_calls.items()}
