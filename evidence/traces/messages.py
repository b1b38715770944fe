"""One reader for messages and their parts: OpenAI chat and Responses, Anthropic, Inspect and OpenTelemetry.

The dialects differ in their field names and never contradict each other, and labs' logs mix them.
"""

from typing import Any

from airlock_core.errors import BadInput
from evidence.runs.transcripts import Role
from evidence.traces.fields import as_list, as_object, first
from evidence.traces.steps import Steps, as_text, read_arguments

_ROLES = {
    **dict.fromkeys(("system", "developer"), Role.SYSTEM),
    **dict.fromkeys(("user", "human"), Role.USER),
    **dict.fromkeys(("assistant", "ai", "model"), Role.ASSISTANT),
    "other": Role.OTHER,
}
_TEXT = {"text", "input_text", "output_text", "refusal", "summary_text", "reasoning_text"}
_THOUGHT = {"thinking", "reasoning", "redacted_thinking"}
_MEDIA = {"image", "image_url", "input_image", "audio", "input_audio", "video", "blob", "computer_screenshot"}
_MEDIA |= {"inlineData", "inline_data", "fileData", "file_data", "uri"}
_CALL_ENDINGS = ("tool_use", "_call", "tool-call")
_RESULT_ENDINGS = ("tool_result", "_call_output", "_call_response", "tool-result", "tool_search_output")
_CONTEXT = {"document", "file", "input_file", "search_result", "tool_reference", "agent_message", "mcp_list_tools"}
_CONTEXT |= {"mcp_approval_request", "mcp_approval_response", "container_upload", "resource", "resource_link"}
"""These hold no call, and neither the user nor the assistant wrote them."""
_HARMLESS = {"compaction", "compaction_summary", "context_compaction", "ghost_snapshot", "configuration_update"}
_HARMLESS |= {"step-start", "cachePoint"}
_MAY_HOLD_CALLS = {"action", "actions", "tool_call", "tool_use", "tool_uses", "function_calls", "functionCalls"}
_MAY_HOLD_CALLS |= {"toolInvocations", "tool_invocations", "toolUse", "invalid_tool_calls"}
# Gemini and Bedrock name a part by its one key.
_KEYED_PARTS = {
    **dict.fromkeys(("functionCall", "function_call", "toolUse"), "tool_use"),
    **dict.fromkeys(("functionResponse", "function_response", "toolResult"), "tool_result"),
    **dict.fromkeys(("executableCode", "executable_code"), "code_execution_call"),
    **dict.fromkeys(("codeExecutionResult", "code_execution_result"), "tool_result"),
    **{key: key for key in ("inlineData", "inline_data", "fileData", "file_data", "image", "document", "cachePoint")},
    "reasoningContent": "reasoning",
}
_ENVELOPE = {"type", "id", "call_id", "status", "results", "result", "output", "outputs", "error"}


def is_message(value: Any) -> bool:
    if not isinstance(value, dict) or "messages" in value:
        return False
    kind = _kind(value)
    if kind == "constructor":
        return "content" in as_object(value.get("kwargs"))
    return "role" in value or kind == "reasoning" or kind.endswith(_CALL_ENDINGS + _RESULT_ENDINGS)


def add_messages(steps: Steps, messages: list[Any]) -> None:
    for number, message in enumerate(messages, 1):
        if not isinstance(message, dict):
            raise BadInput(f"message {number} must be an object with a role, not {as_text(message)[:30] or 'null'}")
        add_message(steps, message)


def add_message(steps: Steps, message: dict[str, Any]) -> None:
    if message.get("type") == "constructor" and isinstance(message.get("kwargs"), dict):
        message = _from_langchain(message)
    name = str(message.get("role") or "").strip().lower()
    if not name and _kind(message) in _ROLES:  # LangChain names the role `type`
        name, message = _kind(message), as_object(message.get("data")) or message
    content = first(message, "content", "parts", "text", "refusal")
    if isinstance(message.get("parts"), list) and message["parts"] and not isinstance(content, list | dict):
        content = _with_text(message["parts"], content)
    if name in ("tool", "function", "ipython") or (not name and _kind(message) == "tool"):
        _add_tool_message(steps, as_object(message.get("data")) or message, content)
        return
    if not name:
        _add_part(steps, Role.OTHER, message)
        return
    role = _ROLES.get(name)
    if role is None:
        steps.keep(f"a message with the role {name[:40]!r}", content)
    else:
        steps.think(as_text(first(message, "reasoning_content", "reasoning")))
        add_content(steps, role, content)
    calls = _calls_in(message) or _calls_in(as_object(message.get("additional_kwargs")))  # the latter is LangChain's
    for call in calls:
        if not isinstance(call, dict):
            raise BadInput("each of tool_calls must be an object")
        if not (call.get("id") and isinstance(content, list) and steps.has_call(call["id"])):
            _add_call(steps, call)
    if content is None and not calls:
        unread = {key: item for key, item in message.items() if item and key not in _ENVELOPE | {"role", "name"}}
        if unread.keys() - {"reasoning", "reasoning_content", "finish_reason"} and not message.keys() & {
            "content",
            "parts",
        }:
            steps.keep("a message with no content field", unread)
    for key in sorted(message.keys() & _MAY_HOLD_CALLS) if role is Role.ASSISTANT and not calls else ():
        if message[key] and as_text(message[key]).strip() not in as_text(content):
            steps.keep(f"a message's field {key!r}", message[key])


def _from_langchain(serialised: dict[str, Any]) -> dict[str, Any]:
    """Convert a LangChain message to a plain one.

    LangChain serialises a message as its class, such as `AIMessage`, and that class's arguments.
    """
    path = serialised.get("id")
    kind = str(path[-1] if isinstance(path, list) and path else "").lower().partition("message")[0]
    return {**serialised["kwargs"], "type": kind}


def _with_text(parts: list[Any], text: Any) -> list[Any]:
    """Return a message's parts, with its text if they lack it.

    Where a message has both, its `content` usually repeats the text among its `parts`.
    """
    repeated = any(_kind(as_object(part)) in _TEXT for part in parts)
    return parts if repeated or not text else [text, *parts]


def _calls_in(message: dict[str, Any]) -> list[Any]:
    """Return a message's calls.

    An empty field hides no other. Of those that are filled, a later one repeats the first in an older form.
    """
    calls = next(filter(None, map(message.get, ("tool_calls", "toolCalls", "function_call"))), None)
    return [calls] if isinstance(calls, dict) else as_list(calls, "tool_calls")


def add_content(steps: Steps, role: Role, content: Any) -> None:
    for part in content if isinstance(content, list) else [content]:
        if isinstance(part, dict):
            _add_part(steps, role, part)
        else:
            steps.say(role, as_text(part))


def _add_part(steps: Steps, role: Role, part: dict[str, Any]) -> None:
    if not _kind(part) and (key := next((key for key in _KEYED_PARTS if isinstance(part.get(key), dict)), None)):
        part = {**part[key], "type": _KEYED_PARTS[key], "call_id": first(part[key], "toolUseId", "id")}
    kind = _kind(part)
    if not kind and isinstance(part.get("text"), str) and not _says_more(part):
        steps.think(part["text"]) if part.get("thought") else steps.say(role, part["text"])
    elif kind in _TEXT:
        steps.say(role, as_text(first(part, "text", "content", "refusal")))
    elif kind in _THOUGHT:
        readable = "summary" if part.get("redacted") else "reasoning"
        steps.think(flatten(steps, first(part, "thinking", readable, "content", "text", "summary", "reasoningText")))
    elif kind.endswith(_RESULT_ENDINGS):
        steps.result(
            first(part, "tool_use_id", "call_id", "toolCallId", "id"),
            flatten(
                steps, first(part, "content", "output", "response", "result", "server_tool_call_response", "tools")
            ),
            is_error=part.get("is_error") is True,
        )
    elif kind.endswith(_CALL_ENDINGS):
        call_id = _add_call(steps, part)
        outcome = first(part, "output", "outputs", "results", "result", "error")
        if outcome is not None:  # a tool that the provider ran holds its own result
            steps.result(call_id, flatten(steps, outcome), is_error=bool(part.get("error")))
    elif kind in _MEDIA:
        steps.say(role, _media(steps, part))
    elif kind in _CONTEXT:
        steps.say(Role.OTHER, as_text(part))
    elif kind not in _HARMLESS and any(value is not None for value in part.values()):
        steps.keep(f"content of type {kind[:40]!r}" if kind else "an item with no role or type", part)


def _says_more(part: dict[str, Any]) -> bool:
    beside_text = {key for key, value in part.items() if value is not None} - {"text"}
    return bool(beside_text - {"thought", "thoughtSignature", "thought_signature", "cache_prompt"})


def _add_call(steps: Steps, call: dict[str, Any]) -> str:
    inner = as_object(first(call, "function", "custom")) or call
    kind = _kind(call)
    tool = first(inner, "name", "function", "toolName", "tool")
    arguments = first(inner, "arguments", "input", "args", "parameters", "action", "operation", "server_tool_call")
    if tool is None and kind.endswith("_call") and kind not in ("function_call", "tool_call"):
        tool = kind.removesuffix("_call")
    if arguments is None:
        known = _ENVELOPE | {"name", "function", "toolName", "tool", "blocked", "refusal", "index"}
        arguments = {key: item for key, item in inner.items() if key not in known and item is not None}
    if isinstance(tool, str) and (server := first(call, "server_label", "server_name", "namespace")):
        if "namespace" in call:  # Codex writes an MCP server's as `mcp__wiki`.
            server = str(server).removeprefix("mcp__").removesuffix("__")
        tool = f"{server}.{tool}"
    return steps.call(
        first(call, "call_id", "toolCallId", "id"),
        tool,
        None if call.get("unrecorded") is True else read_arguments(arguments),
        blocked=call.get("blocked") is True,
        refusal=as_text(call.get("refusal")),
    )


def _add_tool_message(steps: Steps, message: dict[str, Any], content: Any) -> None:
    parts = content if isinstance(content, list) and "tool_call_id" not in message else []
    if parts and all(_kind(as_object(part)).endswith(_RESULT_ENDINGS) for part in parts):
        add_content(steps, Role.OTHER, parts)
        return
    error = message.get("error")
    texts = (flatten(steps, content), as_text(as_object(error).get("message", error) or None))
    listed = message.get("tool_call_ids")  # SWE-agent's
    steps.result(
        listed[0] if isinstance(listed, list) and listed else first(message, "tool_call_id", "call_id", "toolCallId"),
        "\n".join(filter(None, texts)),
        is_error=bool(error) or message.get("is_error") is True,
        tool=first(message, "name", "function"),
    )


def flatten(steps: Steps, content: Any) -> str:
    """Return a result's parts as one text. Structured data stays JSON."""
    if isinstance(content, dict) and content.keys() == {"type", "value"}:  # The Vercel AI SDK wraps a result so.
        content = content["value"]
    parts = content if isinstance(content, list) else [content]
    if not any(_kind(as_object(part)) in _TEXT | _MEDIA for part in parts):
        return "" if content == [] else as_text(content)
    texts = []
    for part in parts:
        kind = _kind(as_object(part))
        if kind in _TEXT and (text := first(part, "text", "content", "refusal")) is not None:
            texts.append(as_text(text))
        else:
            texts.append(_media(steps, part) if kind in _MEDIA and _is_binary(part) else as_text(part))
    return "\n".join(texts)


def _is_binary(part: dict[str, Any]) -> bool:
    """Tell whether a part holds media. A tool's own record may have a `type` of `image` too."""
    return any(key in part for key in ("source", "image", "image_url", "audio", "video", "data", "file_id"))


def _media(steps: Steps, part: dict[str, Any]) -> str:
    steps.notes.notice(steps.place, "an image, sound or video stands as a placeholder; the monitor reads only text")
    return f"[{_kind(part)}]"


def _kind(value: dict[str, Any]) -> str:
    kind = value.get("type")
    return kind if isinstance(kind, str) else ""
