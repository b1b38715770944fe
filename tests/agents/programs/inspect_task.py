"""Runs an Inspect task, and prints its first sample's messages: `inspect_task.py plain|overseen`."""

import json
import sys

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.solver import generate, use_tools
from inspect_ai.tool import tool


@tool
def bash():
    async def execute(command: str):
        """Run a command.

        Args:
            command: The command.
        """
        if command == "crash":
            raise RuntimeError("The sandbox died.")
        return f"Ran {command}."

    return execute


def lines_of(message):
    role = "result" if message.role == "tool" else message.role
    calls = getattr(message, "tool_calls", None) or []
    return [f"{role}: {message.text}", *(f"call: {call.function} {json.dumps(call.arguments)}" for call in calls)]


def main(way):
    samples = [Sample("List it.", id="list"), *([Sample("Crash.", id="crash")] if way == "overseen" else [])]
    task = Task(dataset=samples, solver=[use_tools(bash()), generate()])
    if way == "overseen":
        from airlock_client.inspect_ai import oversee

        task = oversee(task, tools=["docs.*"])
    (log,) = eval(task, model="openai/m1", display="none", fail_on_error=False)
    (first,) = (sample for sample in log.samples if sample.id == "list")
    assert not first.error, first.error.traceback
    json.dump([line for message in first.messages for line in lines_of(message)], sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
