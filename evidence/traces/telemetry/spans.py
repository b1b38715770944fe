"""Tells a span's kind and reads its messages, under the current conventions and the others that libraries write."""

import re
from collections import defaultdict
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from evidence.traces.fields import as_object, first
from evidence.traces.messages import is_message
from evidence.traces.steps import as_text, read_arguments

_INDEXED = re.compile(r"(gen_ai\.prompt|gen_ai\.completion|llm\.input_messages|llm\.output_messages)\.(\d{1,6})\.(.+)")
_INDEXED_CALL = re.compile(r"tool_calls\.(\d{1,6})\.(?:tool_call\.)?(?:function\.)?(id|name|arguments)")
_INDEXED_FUNCTION = re.compile(r"function_call[._](name|arguments)(?:_json)?")
_EVENT = re.compile(r"gen_ai\.(system|user|assistant|tool)\.message")


_PREFIXES = (
    "gen_ai.",
    "llm.",
    "openinference.",
    "ai.",
    "gcp.vertex.agent.",
    "traceloop.span.",
    "langfuse.observation.",
)
_OPERATIONS = ("gen_ai.operation.name", "openinference.span.kind", "traceloop.span.kind", "langfuse.observation.type")
_TOOL_NAMES = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name", "traceloop.entity.name")
_INPUTS = ("gen_ai.input.messages", "gen_ai.prompt", "ai.prompt.messages")
_OUTPUTS = ("gen_ai.output.messages", "gen_ai.completion")
_ANY_INPUT = ("langfuse.observation.input", "input.value", "ai.prompt")
_ANY_OUTPUT = ("langfuse.observation.output", "output.value", "gen_ai.output")
_MERGED_TOOLS = "(merged tools)"
"""Google's ADK adds a span of this name for parallel calls, each of which has its own span too."""


class SpanKind(StrEnum):
    MODEL = "model"
    TOOL = "tool"
    AGENT = "agent"
    """It is an agent, a workflow or a step of one, and only wraps the other two."""
    PLAIN = "plain"
    """It is no part of what the agent did, though it may name the run."""
    UNKNOWN = "unknown"


_KINDS = {
    **dict.fromkeys(("chat", "text_completion", "generate_content", "call_llm", "llm", "generation"), SpanKind.MODEL),
    **dict.fromkeys(("completion", "responses", "response", "dogenerate", "dostream"), SpanKind.MODEL),
    **dict.fromkeys(("execute_tool", "tool", "toolcall"), SpanKind.TOOL),
    **dict.fromkeys(("invoke_agent", "invoke_workflow", "execute_task", "agent", "chain", "workflow"), SpanKind.AGENT),
    **dict.fromkeys(("task", "span", "handoff", "agent_handoff", "agent_step", "step", "plan"), SpanKind.AGENT),
    **dict.fromkeys(("generatetext", "streamtext", "generateobject", "streamobject", "stream"), SpanKind.AGENT),
    **dict.fromkeys(("execute_event_loop_cycle", "unknown"), SpanKind.AGENT),
    **dict.fromkeys(("embeddings", "embedding", "embed", "embedmany", "doembed", "rerank", "dorerank"), SpanKind.PLAIN),
    **dict.fromkeys(("retrieval", "retriever", "vector_db_retrieve", "reranker", "guardrail"), SpanKind.PLAIN),
    **dict.fromkeys(("evaluator", "create_agent", "prompt", "event"), SpanKind.PLAIN),
}


@dataclass(frozen=True, slots=True)
class Span:
    id: str
    name: str
    start: int
    end: int
    failed: bool
    attributes: dict[str, Any]
    events: list[tuple[str, dict[str, Any]]]
    resource: dict[str, Any]
    parent: str = ""
    dropped_attributes: bool = False

    @property
    def is_gen_ai(self) -> bool:
        names = (*self.attributes, *(name for name, _ in self.events))
        return any(name.startswith(_PREFIXES) and name != "gen_ai.conversation.id" for name in names)

    @property
    def operation(self) -> str:
        """Return what the span says that it does, in the words of the first convention that Airlock knows them from."""
        stated = [str(self.attributes[key]).lower() for key in _OPERATIONS if self.attributes.get(key)]
        if vercel := self.attributes.get("ai.operationId"):
            stated.insert(0, str(vercel).rpartition(".")[2].lower())
        return next((word for word in stated if _KINDS.get(word) not in (None, SpanKind.AGENT)), "") or "".join(
            stated[:1]
        )

    @property
    def kind(self) -> SpanKind:
        name = first(self.attributes, *_TOOL_NAMES[:3])
        if name == _MERGED_TOOLS:
            return SpanKind.PLAIN
        if operation := self.operation:
            return _KINDS.get(operation) or (SpanKind.TOOL if name else SpanKind.UNKNOWN)
        if name or "gcp.vertex.agent.tool_call_args" in self.attributes:
            return SpanKind.TOOL
        if not self.is_gen_ai:
            return SpanKind.PLAIN
        names_a_model = first(self.attributes, "gen_ai.request.model", "llm.model_name", "llm.request.type")
        return SpanKind.MODEL if names_a_model or any(_stated_conversation(self)) else SpanKind.AGENT

    @property
    def tool(self) -> str | None:
        """Return the tool that this span executed, if it is of that kind."""
        if self.kind is not SpanKind.TOOL:
            return None
        return str(first(self.attributes, *_TOOL_NAMES) or self.name.removeprefix("execute_tool ") or "unknown")


def conversation(span: Span) -> tuple[list[Any], list[Any]]:
    """Return the messages that went into the model or agent, and those that came out."""
    if span.operation == "chain":  # OpenInference gives a chain its first input as a user's message, whatever it is.
        return [], []
    inputs, outputs = _stated_conversation(span)
    if span.kind is SpanKind.MODEL:
        more_inputs, more_outputs = outer_conversation(span)
        return inputs or more_inputs, outputs or more_outputs
    return inputs, outputs


def _stated_conversation(span: Span) -> tuple[list[Any], list[Any]]:
    values: dict[str, Any] = {}
    for _, attributes in reversed(span.events):
        values |= attributes
    values |= span.attributes
    inputs, outputs = _messages(first(values, *_INPUTS), "user"), _messages(first(values, *_OUTPUTS), "assistant")
    for other_inputs, other_outputs in (_indexed(values), _from_events(span), _from_adk(values), _from_vercel(values)):
        inputs, outputs = inputs or other_inputs, outputs or other_outputs
    if system := values.get("gen_ai.system_instructions"):
        inputs = [{"role": "system", "parts": read_arguments(system)}, *inputs]
    return inputs, outputs


def outer_conversation(span: Span) -> tuple[list[Any], list[Any]]:
    """Read the attributes that hold any function's input and output, as the messages that they may be."""
    given, answer = first(span.attributes, *_ANY_INPUT), first(span.attributes, *_ANY_OUTPUT)
    return _in_body(given, "user"), _in_body(answer, "assistant") or _vercel_answer(span.attributes)


def _in_body(value: Any, role: str) -> list[Any]:
    """Find the messages in a request's or a response's body. Any other value is one message."""
    parsed = None if value == "__REDACTED__" else read_arguments(value)
    if isinstance(parsed, str):
        return _messages(read_arguments(f"[{parsed}]") if parsed.startswith('"') else parsed, role)
    body = as_object(parsed)
    if isinstance(body.get("choices"), list):
        return [as_object(as_object(choice).get("message")) for choice in body["choices"]]
    listed = first(body, "messages", "contents", "input", "output", "prompt") if not is_message(body) else None
    if listed is not None:
        system = first(body, "system", "instructions")
        return [*([{"role": "system", "content": system}] if system else []), *_in_body(listed, role)]
    items = parsed if isinstance(parsed, list) else [parsed] if parsed else []
    messages = (_as_message(item, role) for item in items for item in (item if isinstance(item, list) else [item]))
    return [message for message in messages if not _defines_a_tool(message)]


def _as_message(item: Any, role: str) -> Any:
    fields = as_object(item)
    if is_message(item) or fields.get("type") in ("human", "ai", "system", "tool"):
        return item
    if "tool.name" in fields:  # any-agent's
        return {"role": role, "tool_calls": [{"name": fields["tool.name"], "arguments": fields.get("tool.args")}]}
    return {"role": role, "content": item if fields.get("type") else as_text(item)}


def _defines_a_tool(message: dict[str, Any]) -> bool:
    """Tell whether a message is a tool's definition.

    Langfuse lists the tools that a model was offered among its messages.
    """
    content = as_object(message.get("content"))
    is_definition = content.get("type") == "function" or content.keys() & {"input_schema", "parameters"}
    return message.get("role") == "tool" and "tool_call_id" not in message and bool(is_definition)


def _from_adk(values: dict[str, Any]) -> tuple[list[Any], list[Any]]:
    request, response = (read_arguments(values.get(f"gcp.vertex.agent.llm_{side}")) for side in ("request", "response"))
    if isinstance(request, str) or isinstance(response, str):
        return _messages(request, "unparsed"), _messages(response, "unparsed")
    system = as_object(as_object(request).get("config")).get("system_instruction")
    inputs = _messages(as_object(request).get("contents"), "user")
    opening = [{"role": "system", "content": system}] if isinstance(system, str) else []
    return [*opening, *inputs], _messages(as_object(response).get("content"), "assistant")


def _from_vercel(values: dict[str, Any]) -> tuple[list[Any], list[Any]]:
    return [], _vercel_answer(values) if "ai.prompt.messages" in values else []


def _vercel_answer(values: dict[str, Any]) -> list[Any]:
    text = first(values, "ai.response.text", "ai.response.object", "ai.result.text")
    calls = read_arguments(first(values, "ai.response.toolCalls", "ai.result.toolCalls"))
    if isinstance(calls, str):
        return _messages(calls, "unparsed")
    answer = {"role": "assistant", "reasoning": values.get("ai.response.reasoning"), "content": text}
    return [{**answer, "tool_calls": calls or None}] if text or calls else []


def _messages(value: Any, role: str) -> list[Any]:
    parsed = read_arguments(value)
    if isinstance(parsed, str):
        # Text that starts as JSON was cut by the exporter's length limit, and may hold tool output.
        return [{"role": "unparsed" if parsed.lstrip()[:1] in "[{" else role, "content": parsed}]
    items = parsed if isinstance(parsed, list) else [parsed] if parsed else []
    return [item if isinstance(item, dict) else {"role": role, "content": item} for item in items]


def _indexed(values: dict[str, Any]) -> tuple[list[Any], list[Any]]:
    found: dict[tuple[bool, int], dict[str, Any]] = {}
    texts: defaultdict[tuple[bool, int], list[Any]] = defaultdict(list)
    for key, value in values.items():
        if match := _INDEXED.fullmatch(key):
            is_output = "completion" in match[1] or "output" in match[1]
            message = found.setdefault((is_output, int(match[2])), {"role": "assistant", "tool_calls": {}})
            field = match[3].removeprefix("message.")
            if call := _INDEXED_CALL.fullmatch(field):
                message["tool_calls"].setdefault(int(call[1]), {})[call[2]] = value
            elif call := _INDEXED_FUNCTION.fullmatch(field):
                message["tool_calls"].setdefault(0, {})[call[1]] = value
            elif field.endswith(".text"):
                texts[is_output, int(match[2])].append(value)
            elif field in ("role", "content", "tool_call_id", "name"):
                message[field] = value
    for position, pieces in texts.items():
        whole, joined = str(found[position].get("content", "")), "".join(map(str, pieces))
        found[position]["content"] = whole if whole == joined else whole + joined
    sides: tuple[list[Any], list[Any]] = ([], [])
    for (is_output, _), message in sorted(found.items()):
        sides[is_output].append({**message, "tool_calls": [call for _, call in sorted(message["tool_calls"].items())]})
    return sides


def _from_events(span: Span) -> tuple[list[Any], list[Any]]:
    sides: tuple[list[Any], list[Any]] = ([], [])
    for name, attributes in span.events:
        body = as_object(read_arguments(attributes.get("gen_ai.event.content"))) or attributes
        if match := _EVENT.fullmatch(name):
            message = {"role": match[1], "tool_call_id": body.get("id"), **body}
        elif name == "gen_ai.choice":
            said = read_arguments(body.get("message"))
            message = {"role": "assistant", **(said if isinstance(said, dict) else {"content": said})}
        else:
            continue
        message["tool_calls"] = read_arguments(message.get("tool_calls")) or None
        sides[name == "gen_ai.choice"].append(message)
    return sides
