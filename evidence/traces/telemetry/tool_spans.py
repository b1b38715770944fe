"""Reads the call and the result of a tool's span, under each convention and out of each framework's wrapping."""

import ast
from dataclasses import dataclass
from typing import Any

from evidence.traces.fields import as_object, first
from evidence.traces.steps import as_text, read_arguments
from evidence.traces.telemetry.spans import Span

_IDS = ("gen_ai.tool.call.id", "tool_call.id", "tool.id", "ai.toolCall.id")
_ARGUMENTS = (
    *("gen_ai.tool.call.arguments", "gen_ai.tool.arguments", "gen_ai.tool.args", "tool_arguments"),
    *("ai.toolCall.args", "ai.toolCall.input", "gcp.vertex.agent.tool_call_args"),
    *("input.value", "traceloop.entity.input", "langfuse.observation.input"),
)
_RESULTS = (
    *("gen_ai.tool.call.result", "gen_ai.output", "tool_response", "ai.toolCall.result", "ai.toolCall.output"),
    *("gcp.vertex.agent.tool_response", "output.value", "traceloop.entity.output", "langfuse.observation.output"),
)
_MAX_LITERAL = 100_000


@dataclass(frozen=True, slots=True)
class Execution:
    """Describes a call as a tool's span shows it. `arguments` and `result` are None where they were not captured."""

    tool: str
    call_id: str
    arguments: Any
    result: str | None
    failed: bool


def execution_of(span: Span, tool: str) -> Execution:
    values = span.attributes
    given, answer = first(values, *_ARGUMENTS), first(values, *_RESULTS)
    # With capture switched off, Google's ADK writes an empty object for both.
    if values.get("gcp.vertex.agent.tool_call_args") == values.get("gcp.vertex.agent.tool_response") == "{}":
        given = answer = None
    arguments = None if given in (None, "__REDACTED__") else _parsed(given)
    message = _tool_message(read_arguments(answer))
    call_id = as_text(first(values, *_IDS) or message.get("tool_call_id"))
    if "tool_call_id" in message:
        answer = message.get("content")
    elif answer is None and span.failed:
        answer = values.get("error.type", "")
    elif isinstance(answer, str) and answer.startswith('"'):
        answer = _unquoted(answer)
    result = None if answer is None else as_text(answer)
    return Execution(tool, "" if call_id == "<not specified>" else call_id, _unwrapped(arguments), result, span.failed)


def _parsed(given: Any) -> Any:
    """Parse a call's arguments. Python's instrumentations often write `repr(arguments)` in place of JSON."""
    arguments = read_arguments(given)
    if isinstance(arguments, str) and arguments.startswith("{") and len(arguments) <= _MAX_LITERAL:
        try:
            return read_arguments(as_text(ast.literal_eval(arguments)))
        except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError, OverflowError):
            return arguments
    return _unquoted(arguments) if isinstance(arguments, str) else arguments


def _unquoted(text: str) -> str:
    inside = read_arguments(f"[{text}]") if text.startswith('"') else None
    return inside[0] if isinstance(inside, list) and len(inside) == 1 else text


def _unwrapped(arguments: Any) -> Any:
    """Take a call's arguments out of their wrapper.

    OpenLLMetry and Langfuse's decorator record what the framework's function was given, with the arguments in it.
    """
    wrapper = as_object(arguments)
    if "input_str" in wrapper and "kwargs" in wrapper:
        return wrapper.get("inputs") or _parsed(wrapper["input_str"])
    if wrapper.keys() == {"args", "kwargs"} and not wrapper["args"]:
        return wrapper["kwargs"]
    return arguments


def _tool_message(value: Any) -> dict[str, Any]:
    """Return LangChain's `ToolMessage` out of the forms in which it is serialised, or nothing."""
    message = as_object(value)
    for wrapper in ("output", "data", "kwargs"):
        if "tool_call_id" not in message and isinstance(message.get(wrapper), dict):
            message = message[wrapper]
    return message if message.get("type") == "tool" and "tool_call_id" in message else {}
