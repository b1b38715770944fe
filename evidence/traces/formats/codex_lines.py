"""Reads one line of a Codex rollout, or of its `exec --json` output, into a run's steps."""

from typing import Any

from evidence.runs.transcripts import Role
from evidence.traces.fields import as_object, first
from evidence.traces.messages import add_message, flatten, is_message
from evidence.traces.steps import Steps, as_text, read_arguments

_HARMLESS_LINES = {
    *("turn_context", "world_state", "token_usage_record", "dynamic_tools_updated", "security_risk_score"),
    *("inter_agent_communication_metadata", "turn.started", "turn.completed", "turn.failed", "item.updated", "error"),
}
_HARMLESS_EVENTS = {
    # These repeat, for the terminal, what the response items hold.
    *("user_message", "agent_message", "agent_reasoning", "agent_reasoning_raw_content", "plan_update", "turn_diff"),
    *("web_search_begin", "web_search_end", "view_image_tool_call", "image_generation_begin", "image_generation_end"),
    *("exec_command_output_delta", "terminal_interaction", "sub_agent_activity", "raw_response_item"),
    *(f"collab_{what}_{edge}" for what in ("agent_spawn", "agent_interaction") for edge in ("begin", "end")),
    *(f"collab_{what}_{edge}" for what in ("waiting", "close", "resume") for edge in ("begin", "end")),
    # These are about the session itself.
    *("token_count", "task_started", "task_complete", "turn_started", "turn_complete", "turn_aborted"),
    *("context_compacted", "entered_review_mode", "exited_review_mode", "undo_completed", "guardian_assessment"),
    *("thread_rolled_back", "thread_name_updated", "thread_goal_updated", "thread_settings_applied"),
    *("error", "warning", "stream_error", "background_event", "session_configured", "hook_started", "hook_completed"),
}
_HARMLESS_ITEMS = {
    *("UserMessage", "HookPrompt", "AgentMessage", "Plan", "Reasoning", "FunctionCallOutput", "SubAgentActivity"),
    *("EnteredReviewMode", "ExitedReviewMode", "ContextCompaction", "error"),
}
_ACTIONS = {
    **dict.fromkeys(("command_execution", "CommandExecution", "exec_command"), ("command_execution", "command")),
    **dict.fromkeys(("file_change", "FileChange", "patch_apply"), ("file_change", "changes")),
    **dict.fromkeys(("web_search", "WebSearch"), ("web_search", "query")),
    "ImageView": ("view_image", "path"),
    "ImageGeneration": ("image_generation", "revised_prompt"),
}
"""Each kind of item names its tool, and the field that holds its argument."""
_TOOL_CALLS = {"mcp_tool_call", "McpToolCall", "DynamicToolCall", "dynamic_tool_call"}
_AGENT_CALLS = {"collab_tool_call", "CollabAgentToolCall"}
_EDGES = {"begin": False, "request": False, "end": True, "response": True}
"""An older event's name ends in one of these words, which tells whether its call has finished."""


def is_harmless(line: dict[str, Any]) -> bool:
    kind, payload = str(line.get("type")), as_object(line.get("payload"))
    if kind != "event_msg":
        return kind in _HARMLESS_LINES or "record_type" in line
    if payload.get("type") in ("item_started", "item_completed"):
        return str(as_object(payload.get("item")).get("type")) in _HARMLESS_ITEMS
    return str(payload.get("type")) in _HARMLESS_EVENTS


def add_line(steps: Steps, line: dict[str, Any], announced: set[str], *, delegated: bool) -> None:
    """Add a line's steps. `announced` has the ids of the response items, which events only repeat."""
    kind, payload = line.get("type"), as_object(line.get("payload"))
    if kind == "response_item" or is_message(line):
        _add_response_item(steps, payload if kind == "response_item" else line, delegated)
    elif kind == "event_msg":
        _add_event(steps, payload, announced)
    elif kind == "compacted":
        steps.think(as_text(payload.get("message")))
    elif kind == "inter_agent_communication":
        steps.say(Role.OTHER, as_text(payload.get("content") or payload))
    elif kind in ("item.started", "item.completed"):
        _add_item(steps, as_object(line.get("item")), finished=kind == "item.completed")
    else:
        steps.keep(f"a line of type {str(kind)[:40]!r}", line)


def _add_response_item(steps: Steps, item: dict[str, Any], delegated: bool) -> None:
    if delegated and item.get("role") in ("system", "developer"):
        return
    with steps.delegating(delegated):
        add_message(steps, item)


def _add_event(steps: Steps, event: dict[str, Any], announced: set[str]) -> None:
    """Add the steps of an event. Calls that a script makes in code mode stand only in events."""
    kind = str(event.get("type"))
    what, _, edge = kind.rpartition("_")
    if kind in ("item_started", "item_completed"):
        item, finished = as_object(event.get("item")), kind == "item_completed"
    elif edge in _EDGES and (what in _ACTIONS or what in _TOOL_CALLS):
        item = {**event, **as_object(event.get("invocation")), "type": what, "id": first(event, "call_id", "callId")}
        finished = _EDGES[edge]
    else:
        steps.keep(f"an event of type {kind[:40]!r}", event)
        return
    is_hosted_search = item.get("type") == "WebSearch" and str(item.get("id")).startswith("ws_")
    if str(item.get("id")) not in announced and item.get("source") != "user_shell" and not is_hosted_search:
        _add_item(steps, item, finished=finished)


def _add_item(steps: Steps, item: dict[str, Any], *, finished: bool) -> None:
    kind = str(first(item, "type", "item_type"))
    if called := _call_of(kind, item):
        if not finished or not steps.is_open(item.get("id")):
            steps.call(item.get("id"), called[0], read_arguments(called[1]))
        if finished:
            outcome = first(item, "aggregated_output", "result", "error", "content_items", "stdout", "agents_states")
            outcome = first(as_object(outcome), "Ok", "Err") or outcome
            text = flatten(steps, as_object(outcome).get("content", outcome))
            steps.result(item.get("id"), text, is_error=item.get("status") == "failed")
    elif finished and kind in ("agent_message", "assistant_message"):
        steps.say(Role.ASSISTANT, as_text(item.get("text")))
    elif finished and kind in ("reasoning", "todo_list"):
        steps.think(as_text(first(item, "text", "items")))
    elif finished and kind not in _HARMLESS_ITEMS:
        steps.keep(f"an item of type {kind[:40]!r}", item)


def _call_of(kind: str, item: dict[str, Any]) -> tuple[Any, Any] | None:
    if kind in _ACTIONS:
        tool, field = _ACTIONS[kind]
        return tool, {field: item.get(field)}
    if kind in _TOOL_CALLS:
        server = first(item, "server", "namespace")
        return f"{server}.{item.get('tool')}" if server else item.get("tool"), item.get("arguments")
    if kind in _AGENT_CALLS:
        return item.get("tool"), {"prompt": item.get("prompt")}
    if kind == "Extension" and isinstance(item.get("kind"), str):
        return item["kind"], {key: value for key, value in item.items() if key not in ("type", "kind", "id", "result")}
    return None
