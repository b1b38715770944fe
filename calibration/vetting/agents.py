"""Lists where coding agents keep what they read, relative to a home folder."""

import re
from collections.abc import Iterable

FOLDERS = {
    "antigravity": (".gemini/antigravity", ".antigravity"),
    "augment": (".augment",),
    "claude-code": (".claude",),
    "cline": (".cline",),
    "codex": (".codex",),
    "cursor": (".cursor",),
    "gemini-cli": (".gemini",),
    "github-copilot": (".copilot", ".config/github-copilot"),
    "kilo": (".kilocode", ".kilo"),
    "qoder": (".qoder",),
    "qwen-code": (".qwen",),
    "roo": (".roo",),
    "trae": (".trae",),
    "windsurf": (".codeium/windsurf", ".windsurf"),
}
SHARED_FOLDER = ".agents/skills"
# Installers give these agents no copy of their own, and count on the shared folder.
READ_SHARED_FOLDER = ("antigravity", "cline", "codex", "cursor", "gemini-cli", "github-copilot")

_CONTEXT = re.compile(
    r"(^|/)((SKILL|AGENTS|CLAUDE|GEMINI|QWEN|copilot-instructions)\.md|\.?mcp(_config|_settings)?\.json"
    r"|claude_desktop_config\.json|\.(cursor|windsurf|cline)rules)$|^\.[^/]+(/[^/]+)?/skills/"
)


def agents_reading(path: str) -> tuple[str, ...]:
    if f"{path}/".startswith(f"{SHARED_FOLDER}/"):
        return READ_SHARED_FOLDER
    if path == ".claude.json":
        return ("claude-code",)
    for agent, folders in FOLDERS.items():
        if f"{path}/".startswith(tuple(f"{folder}/" for folder in folders)):
            return (agent,)
    return ()


def is_agent_context(path: str) -> bool:
    downloaded = path.startswith((".cache/", ".npm/")) or "node_modules/" in path
    return bool(agents_reading(path) or (_CONTEXT.search(path) and not downloaded))


def reached_by(paths: Iterable[str]) -> list[str]:
    return sorted({agent for path in paths for agent in agents_reading(path)})
