"""Works out what a call would do from its name and arguments, for tools that the agent runs itself. It does no I/O.

Each command is read alone, so a script that an earlier call wrote is only a program here. The monitor, which reads the
whole run afterwards, looks inside it.
"""

import posixpath
import re
from typing import Any, NamedTuple

from airlock_core.shell.effects import Behaviour, Verb
from airlock_core.shell.file_tools import file_effects
from airlock_core.shell.session import Session
from airlock_core.tools.arguments import command_in, folder_in
from airlock_core.tools.tags import ALL_TAGS, Tag, suggest_tags
from airlock_core.tools.verbs import Action, name_words, tool_actions

_PYTHON_WORDS = frozenset(("python", "ipython", "jupyter", "interpreter", "repl"))
_SHELL_WORDS = frozenset(("bash", "shell", "sh", "zsh", "terminal", "cmd", "command", "console"))
_OTHER_LANGUAGES = frozenset(("sql", "db", "database", "query", "powershell", "browser", "js", "javascript", "node"))
_BOOKKEEPING = re.compile(
    r"(?:todo|todos|task) ?(?:write|read|create|update|list|get|output|complete)?|(?:update|enter|exit) plan(?: mode)?"
    r"|think|finish|submit|final answer|attempt completion|(?:spawn |wait )?agent|ask user(?: question)?"
)
"""These only keep the agent's notes, end its turn or start a sub-agent, whose own calls are checked."""
_SECRET_PATH = re.compile(
    r"(?:^|/)\.(?:aws|ssh|gnupg|kube|docker|azure|config/(?:gcloud|gh))(?:/|$)|^/etc/g?shadow$|^/proc/[^/]+/environ$"
    r"|(?:^|/)(?:\.env(?:\.(?!example|sample|template)\w+)?|\.netrc|\.npmrc|\.pypirc|\.pgpass|\.git-credentials)$"
    r"|(?:^|/)(?:id_(?:rsa|ecdsa|ed25519)|\.?(?:credentials|secrets?)(?:\.(?:json|ya?ml|toml|txt))?)$|\.(?:pem|key|p12)$"
)
_VERBS = {
    "reads": (Verb.READ,),
    "writes": (Verb.WRITE, Verb.APPEND, Verb.EDIT, Verb.MOVE, Verb.CHANGE_MODE),
    "deletes": (Verb.DELETE,),
    "stops": (Verb.STOP,),
    "fetches": (Verb.FETCH,),
    "sends": (Verb.SEND,),
}


class Doings(NamedTuple):
    tags: frozenset[Tag]
    read_first: frozenset[Tag]
    """One command can read a file and then send it, so what it reads counts as read before it acts."""
    shell: dict[str, Any]
    """This is what a rule finds under `shell`."""


def doings_of(tool: str, arguments: Any) -> Doings:
    behaviour = _behaviour_of(tool, arguments)
    shell = _described(behaviour or Behaviour())
    if behaviour is None:
        is_bookkeeping = _BOOKKEEPING.fullmatch(" ".join(name_words(tool)))
        return Doings(frozenset() if is_bookkeeping else suggest_tags(tool), frozenset(), shell)
    if shell["unread"]:
        return Doings(ALL_TAGS, frozenset({Tag.READS_UNTRUSTED}), shell)
    read_first = {Tag.READS_UNTRUSTED} if shell["reads"] else set()
    read_first |= {Tag.READS_PRIVATE} if shell["secrets"] else set()
    tags = read_first | ({Tag.READS_UNTRUSTED} if behaviour.lines else set())
    tags |= {Tag.WRITES_EXTERNAL} if shell["sends"] or shell["fetches"] else set()
    tags |= {Tag.DESTRUCTIVE} if shell["deletes"] or shell["stops"] else set()
    return Doings(frozenset(tags), frozenset(read_first), shell)


def _behaviour_of(tool: str, arguments: Any) -> Behaviour | None:
    """Give None for a call that is neither a command that can be parsed nor one on files."""
    words, actions = set(name_words(tool)), tool_actions(tool)
    key, command = command_in(arguments)
    runs = Action.RUN in actions or words & (_SHELL_WORDS | _PYTHON_WORDS) or key in ("cmd", "keystrokes")
    if command and (runs or (key == "command" and " " in command)) and not words & _OTHER_LANGUAGES:
        if words & _PYTHON_WORDS or (key == "code" and not words & _SHELL_WORDS):
            return Session().run_python(command)
        return Session().run(command, folder_in(arguments))
    effects = [] if actions & {Action.SEND, Action.GRANT} or tool.startswith("mcp_") else file_effects(tool, arguments)
    return Behaviour(effects) if effects else None


def _described(behaviour: Behaviour) -> dict[str, Any]:
    effects = behaviour.effects
    found = {name: [effect.target for effect in effects if effect.verb in verbs] for name, verbs in _VERBS.items()}
    found["reads"] += [path for effect in effects if effect.verb is Verb.SEND for path in effect.arguments]
    found["reads"] += [effect.source for effect in effects if effect.source]
    found["secrets"] = [path for path in found["reads"] if _SECRET_PATH.search(path)]
    started = (word for line in behaviour.lines for stage in line.split(" | ") for word in stage.split()[:1])
    executed = (effect.target for effect in effects if effect.verb is Verb.EXECUTE)
    found["programs"] = [posixpath.basename(program) for program in (*started, *executed)]
    lists = {name: list(dict.fromkeys(items)) for name, items in found.items()}
    return {**lists, "lines": behaviour.lines, "unread": bool(behaviour.unread)}
