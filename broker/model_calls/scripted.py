"""Plays a script as a run whose model calls passed the gateway. No model is reached, and no budget is spent."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import groupby

from airlock_core.models import new_id
from broker.calls.local import situation_of
from broker.model_calls.conversations import News
from broker.model_calls.records import Ending, Said, log_answer, log_news
from broker.models import Controls
from broker.policy.local_tools import doings_of
from broker.runs.lifecycle import NewRun, log_registration
from broker.runs.scripted import attempt
from broker.tools.setups import Setup, setup_of
from evidence.formats.headers import Kind
from evidence.formats.model_turns import History
from evidence.log.appending import Appender
from evidence.models import Entry
from evidence.runs.rows import Private
from evidence.runs.transcripts import Call, JobRef, Message, Result, Role, Step, Transcript


def made_model_calls(run_id: str) -> bool:
    return Entry.objects.filter(run=run_id, kind=Kind.MODEL_REQUEST).exists()


def play_conversation(
    log: Appender, run_id: str, script: Transcript, *, labels: Mapping[str, str], job: JobRef | None
) -> None:
    """Log a script as requests and answers. The lab's policy decides each call, and the script gives the results."""
    setup = setup_of(log.log_id, Controls.objects.get(pk=log.log_id).revision)
    log_registration(log, run_id, NewRun(labels=labels, job=job), Private(is_canary=True))
    exposure: dict[str, list[str]] = {}
    refused: set[str] = set()
    history, unread, call_id = History.FIRST, list(script.unread), new_id()
    for is_answer, group in groupby(script.steps, _is_the_models):
        steps = [step for step in group if not (isinstance(step, Result) and step.call_id in refused)]
        if not is_answer:
            news = News(history, [], steps, unread, has_new_tools=False, keys=set())
            log_news(log, run_id, call_id := new_id(), news, {}, {}, setup.scrubber)
            history, unread = History.CONTINUED, []
            continue
        for answer in _answers_among(steps):
            said = [step for step in answer if not isinstance(step, Call)]
            log_answer(log, run_id, call_id, Ending.DONE, Said(said, unread=unread), {})
            for call in answer[len(said) :]:
                if isinstance(call, Call) and not _goes_ahead(log, run_id, call, setup, dict(labels), exposure):
                    refused.add(call.id)
    log.append(Kind.RUN_FINISHED, {"outcome": "finished"}, run=run_id)


def _is_the_models(step: Step) -> bool:
    return isinstance(step, Call) or (isinstance(step, Message) and step.role is Role.ASSISTANT)


def _answers_among(steps: list[Step]) -> list[list[Step]]:
    """Split steps into answers. An answer's calls come last, so words after a call begin another answer."""
    answers: list[list[Step]] = [[]]
    for step in steps:
        if answers[-1] and isinstance(answers[-1][-1], Call) and not isinstance(step, Call):
            answers.append([])
        answers[-1].append(step)
    return answers


def _goes_ahead(
    log: Appender, run_id: str, call: Call, setup: Setup, labels: dict[str, str], exposure: dict[str, list[str]]
) -> bool:
    asked = situation_of(setup, call.tool, call.arguments, doings_of(call.tool, call.arguments), labels, exposure)
    if known := setup.tools.get(call.tool):
        asked = replace(asked, tags=known.tags, vetted=known.upstream.vetted, local=None)
    if not attempt(log, run_id, call, asked, setup.policy, setup.policy, proposed_as=call.id):
        return False
    exposure[call.tool] = sorted({*asked.tags, *exposure.get(call.tool, ())})
    return True
