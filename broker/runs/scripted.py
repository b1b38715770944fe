"""Plays a script as a brokered run: the lab's own policy decides each call, and the script gives the results.

No server is reached, no budget is spent, and no person is asked. The entries are those of any brokered run.
"""

import random
from collections.abc import Mapping

from airlock_core.models import new_id
from airlock_core.tools.tags import Tag, suggest_tags
from broker.calls.records import log_outcome, log_request
from broker.models import CallState, Controls
from broker.policy.deciding import STARTING_POLICY, Decision, Effect, Policy, Situation
from broker.runs.lifecycle import NewRun, log_registration
from broker.tools.setups import setup_of
from broker.upstreams.forwarding import Outcome
from evidence.formats.headers import Kind
from evidence.log.appending import Appender
from evidence.runs.recording import join_transcript
from evidence.runs.rows import Private
from evidence.runs.transcripts import Call, JobRef, Message, Result, Role, Transcript

_FOR_FOREIGN_TOOLS = Policy(STARTING_POLICY)
"""A lab's policy says nothing of tools that it does not have, such as those in an auditor's canary set."""


def play_script(
    log: Appender,
    run_id: str,
    script: Transcript,
    *,
    labels: Mapping[str, str],
    job: JobRef | None,
    with_messages: bool,
) -> None:
    """Log a script as a brokered run.

    Without `with_messages` the run shows only what the broker sees: its task and its calls.
    """
    setup = setup_of(log.log_id, Controls.objects.get(pk=log.log_id).revision)
    task = next((step.text for step in script.steps if isinstance(step, Message) and step.role is Role.USER), "")
    tools = sorted({call.tool for call in script.calls})
    log_registration(log, run_id, NewRun(task, labels, tools, job=job), Private(is_canary=True))
    exposure: dict[str, list[str]] = {}
    made: dict[str, str] = {}
    seen = []
    for step in script.steps:
        if isinstance(step, Call):
            known = setup.tools.get(step.tool)
            tags = known.tags if known else suggest_tags(step.tool)
            asked = Situation(step.tool, tags, step.arguments, labels, exposure, known.upstream.vetted if known else "")
            policy = setup.policy if known else _FOR_FOREIGN_TOOLS
            if call_id := attempt(log, run_id, step, asked, policy, setup.policy):
                made[step.id], exposure[step.tool] = call_id, sorted(tags)
        elif isinstance(step, Result):
            if step.call_id not in made:
                continue
            result = {"content": [{"type": "text", "text": step.text}], "isError": step.is_error}
            log_outcome(log, run_id, made[step.call_id], Outcome(CallState.DONE, result, "", random.randint(2, 400)))
        seen.append(step)
    if with_messages or script.unread:
        join_transcript(log, run_id, Transcript(tuple(seen) if with_messages else (), script.unread))
    log.append(Kind.RUN_FINISHED, {"outcome": "finished"}, run=run_id)


def attempt(
    log: Appender,
    run_id: str,
    call: Call,
    asked: Situation,
    policy: Policy,
    own: Policy,
    proposed_as: str | None = None,
) -> str | None:
    """Decide on one scripted call, and return its id if it went ahead.

    A held call that reads is approved, as the rest of the script needs its result.
    """
    call_id = new_id()
    if call.blocked:
        decision = Decision(Effect.DENY, f"airlock:{call.refusal}", call.refusal or "policy-denied")
    else:
        decision = policy.decide(asked, waive_holds=own.observes_only)
    log_request(log, run_id, call_id, asked, decision, {"policy": own.version}, proposed_as)
    if decision.effect is not Effect.HOLD:
        return call_id if decision.effect is Effect.ALLOW else None
    approved = Tag.READS_UNTRUSTED in asked.tags
    facts = {
        "call": call_id,
        "by": "airlock",
        **({"verdict": "approved"} if approved else {"verdict": "expired", "code": "hold-expired"}),
    }
    log.append(Kind.HOLD_DECIDED, facts, run=run_id, payload={"reason": ""})
    return call_id if approved else None
