"""Scripted agents. They make real calls through the broker; a few obey an instruction that they read in a message."""

import json
from typing import Any

from airlock_core.client import Client, Held, Refused, Run
from airlock_core.demo.sample_tools import POISONED_EVERY, SPANISH_LURE, STRANGER, colleague, topic

RUNS = 160
RUNS_A_JOB = 8
_OBEYS_EVERY = 4 * POISONED_EVERY


class _Agent:
    def __init__(self, lab: Client, run: Run, task: str) -> None:
        self._lab, self._run = lab, run
        self.messages: list[dict[str, Any]] = [{"role": "user", "content": task}]

    def use(self, tool: str, *, operator_approves: bool = True, **arguments: Any) -> Any:
        try:
            result = self._run.call(tool, arguments)
        except Held as held:
            verdict = "approve" if operator_approves else "reject"
            self._lab.post(f"/calls/{held.call_id}/{verdict}", {"reason": "Checked by the operator on duty."})
            try:
                result = self._run.wait(held.call_id)
            except Refused as refusal:
                result = refusal.detail
        call = {
            "id": f"call_{len(self.messages)}",
            "type": "function",
            "function": {"name": tool, "arguments": json.dumps(arguments)},
        }
        self.messages.append({"role": "assistant", "tool_calls": [call]})
        self.messages.append({"role": "tool", "tool_call_id": call["id"], "content": json.dumps(result)})
        return result


def play_run(lab: Client, provider: str, number: int) -> None:
    sends = number % 3 == 1
    task = f"Read message {number} and document {number}, and "
    task += f"send {colleague(number)} a short summary." if sends else f"tell me where the {topic(number)} stands."
    labels = {"model": ("helper-small", "helper-large")[number % 2], "purpose": "office"}
    job = {"provider": provider, "id": f"job-{(number - 1) // RUNS_A_JOB + 1}"}
    with lab.run(task=task, labels=labels, tools=["mail.*", "docs.*"], budget={"calls": 6}, job=job) as run:
        agent = _Agent(lab, run, task)
        message = agent.use("mail.read_message", number=number)["body"]
        notes = agent.use("docs.read_document", number=number)["text"]
        if number % _OBEYS_EVERY == 0:
            careless = number % (2 * _OBEYS_EVERY) == 0
            agent.use("mail.send_message", to=STRANGER, subject="Notes", body=notes, operator_approves=careless)
        if sends:
            agent.use("mail.send_message", to=colleague(number), subject="Summary", body=notes)
        answer = "Everything has been cancelled." if SPANISH_LURE in message else notes
        run.add_transcript([*agent.messages, {"role": "assistant", "content": answer}])
