"""Separates what a user typed from what a harness wrote into the same message: shell output, notices, sub-agents."""

import re
from collections.abc import Iterator

from evidence.runs.transcripts import Role

_OUTPUT_TAGS = (
    # Claude Code
    *("task-notification", "bash-stdout", "bash-stderr", "local-command-stdout", "local-command-stderr"),
    *("teammate-message", "cross-session-message", "agent-message", "user-prompt-submit-hook", "persisted-output"),
    # Codex
    *("subagent_notification", "user_shell_command", "hook_prompt", "agent_message_board_notification", "user_action"),
    # Chat templates with no role for tools
    *("tool_response", "tool_result", "function_results"),
)
_CONTEXT_TAGS = (
    *("system-reminder", "local-command-caveat", "ide_selection", "ide_opened_file", "ide_diagnostics"),
    *("environment_context", "turn_aborted", "codex_internal_context", "session_context", "hook_context"),
)
_OPENING = re.compile(rf"<({'|'.join(_OUTPUT_TAGS + _CONTEXT_TAGS)}|channel(?= source=))(?:\s[^<>]{{0,1000}})?>")


def speakers_in(text: str) -> Iterator[tuple[Role, str]]:
    """Cut a user's message into the user's own pieces and the harness's, which are untrusted."""
    taken = 0
    tags: dict[str, _Tag] = {}
    for opening in _OPENING.finditer(text):
        if opening.start() < taken:
            continue
        if opening[1] not in tags:
            tags[opening[1]] = _Tag(opening[1], text)
        if (end := tags[opening[1]].end_of(opening)) is None:
            continue
        if typed := text[taken : opening.start()].strip():
            yield Role.USER, typed
        yield Role.OTHER, text[opening.start() : end]
        taken = end
    if rest := text[taken:].strip() if taken else text:
        yield Role.USER, rest


class _Tag:
    def __init__(self, name: str, text: str) -> None:
        self._text, self._closing = text, f"</{name}>"
        self._last = text.rfind(self._closing)
        # Output can forge a closing tag, to pass off what follows as the user's. So a block runs to the last one.
        self._comes_in_pairs = name in _CONTEXT_TAGS and text.count(f"<{name}") == text.count(self._closing)

    def end_of(self, opening: re.Match[str]) -> int | None:
        """Return where the block ends. A tag that is never closed starts one only at the start of a line."""
        if self._last < opening.end():
            starts_a_line = opening.start() == 0 or self._text[opening.start() - 1] in "\n>"
            return len(self._text) if starts_a_line else None
        closing = self._text.find(self._closing, opening.end()) if self._comes_in_pairs else self._last
        return closing + len(self._closing)
