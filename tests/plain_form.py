"""Writing a trace in the plain form, which the product only reads."""

from typing import Any

from evidence.runs.transcripts import Call, Message, Trace
from evidence.traces.steps import as_text


def to_plain(trace: Trace) -> dict[str, Any]:
    """Reading the result gives the same trace."""
    run: dict[str, Any] = {} if trace.external_id is None else {"id": trace.external_id}
    if trace.started_at:
        run["started_at"] = trace.started_at.isoformat()
    if trace.labels:
        run["labels"] = dict(trace.labels)
    if job := trace.job:
        run["job"] = {"provider": job.provider, "id": job.id, **({"cluster": job.cluster} if job.cluster else {})}
    messages: list[dict[str, Any]] = []
    for step in trace.transcript.steps:
        if isinstance(step, Message):
            messages.append({"role": step.role.value, "content": step.text})
        elif isinstance(step, Call):
            if not messages or messages[-1]["role"] != "assistant":
                messages.append({"role": "assistant", "content": None})
            messages[-1].setdefault("tool_calls", []).append(_plain_call(step))
        else:
            failed = {"is_error": True} if step.is_error else {}
            messages.append({"role": "tool", "tool_call_id": step.call_id, "content": step.text, **failed})
    return {**run, "messages": messages}


def _plain_call(call: Call) -> dict[str, Any]:
    marks = {"blocked": call.blocked, "refusal": call.refusal, "unrecorded": call.arguments is None}
    function = {"name": call.tool, "arguments": as_text(call.arguments)}
    return {"id": call.id, "type": "function", "function": function, **{key: on for key, on in marks.items() if on}}
