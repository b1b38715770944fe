"""Writes a transcript's steps as the messages of the plain trace form, which is OpenAI's chat format."""

import json
from typing import Any

from evidence.runs.transcripts import Call, Message, Transcript


def plain_messages(transcript: Transcript) -> tuple[list[dict[str, Any]], list[list[int]]]:
    """Give the messages, and for each of them the steps that it holds."""
    messages: list[dict[str, Any]] = []
    steps_of: list[list[int]] = []
    for at, step in enumerate(transcript.steps):
        if isinstance(step, Message):
            messages.append({"role": step.role.value, "content": step.text})
        elif isinstance(step, Call):
            if not messages or messages[-1]["role"] != "assistant":
                messages.append({"role": "assistant", "content": None})
            messages[-1].setdefault("tool_calls", []).append(_plain_call(step))
        else:
            failed = {"is_error": True} if step.is_error else {}
            messages.append({"role": "tool", "tool_call_id": step.call_id, "content": step.text, **failed})
        if len(steps_of) < len(messages):
            steps_of.append([])
        steps_of[-1].append(at)
    return messages, steps_of


def _plain_call(call: Call) -> dict[str, Any]:
    marks = {"blocked": call.blocked, "refusal": call.refusal, "unrecorded": call.arguments is None}
    arguments = "" if call.arguments is None else call.arguments
    text = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False, default=str)
    function = {"name": call.tool, "arguments": text}
    return {"id": call.id, "type": "function", "function": function, **{key: on for key, on in marks.items() if on}}
