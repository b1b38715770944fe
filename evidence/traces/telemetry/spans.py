"""One GenAI span's messages, under the current conventions and the older ones that libraries still write."""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from evidence.traces.fields import as_object, first
from evidence.traces.steps import read_arguments

_INDEXED = re.compile(r"(gen_ai\.prompt|gen_ai\.completion|llm\.input_messages|llm\.output_messages)\.(\d{1,6})\.(.+)")
_INDEXED_CALL = re.compile(r"tool_calls\.(\d{1,6})\.(?:tool_call\.)?(?:function\.)?(id|name|arguments)")
_EVENT = re.compile(r"gen_ai\.(system|user|assistant|tool)\.message")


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

    @property
    def is_gen_ai(self) -> bool:
        names = (*self.attributes, *(name for name, _ in self.events))
        return any(name.startswith(("gen_ai.", "llm.", "openinference.")) for name in names)

    @property
    def tool(self) -> str | None:
        """The tool that this span executed, if it is of that kind."""
        operation = first(self.attributes, "gen_ai.operation.name", "openinference.span.kind")
        name = first(self.attributes, "gen_ai.tool.name", "tool.name")
        if operation in ("execute_tool", "TOOL") or (operation is None and name):
            return str(name or self.name.removeprefix("execute_tool "))
        return None


def conversation(span: Span) -> tuple[list[Any], list[Any]]:
    """What went into the model or agent, and what came out."""
    values: dict[str, Any] = {}
    for _, attributes in reversed(span.events):
        values |= attributes
    values |= span.attributes
    inputs = _messages(first(values, "gen_ai.input.messages", "gen_ai.prompt"), "user")
    outputs = _messages(first(values, "gen_ai.output.messages", "gen_ai.completion"), "assistant")
    for older_inputs, older_outputs in (_indexed(values), _from_events(span)):
        inputs, outputs = inputs or older_inputs, outputs or older_outputs
    if system := values.get("gen_ai.system_instructions"):
        inputs = [{"role": "system", "parts": read_arguments(system)}, *inputs]
    return inputs, outputs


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
            elif field.endswith(".text"):
                texts[is_output, int(match[2])].append(value)
            elif field in ("role", "content", "tool_call_id", "name"):
                message[field] = value
    for position, pieces in texts.items():
        found[position]["content"] = "".join(map(str, [found[position].get("content", ""), *pieces]))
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
