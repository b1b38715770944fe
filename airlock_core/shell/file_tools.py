"""The effects of a tool that works on files, from its name and arguments."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from airlock_core.shell.effects import Effect, Verb, as_path
from airlock_core.shell.patches import patch_effects
from airlock_core.tools.arguments import leaves
from airlock_core.tools.verbs import name_words

_PATH_KEY = re.compile(
    r"(?:(?:absolute|target|notebook|relative|source|src|old|file|dir)_?)?(?:path|file|filename)s?|source|src"
)
_NEW_PATH_KEY = re.compile(r"(?:destination|dest|dst|new)(?:_?(?:path|name))?|to")
_NEW_TEXT_KEY = re.compile(
    r"new_?(?:str|string|text|source|content)|(?:file_)?(?:text|contents?)|body|code(?:_edit)?|data|diff"
)
_OLD_TEXT_KEY = re.compile(r"old_?(?:str|string|text|content)")
_VERBS = {
    **dict.fromkeys(("read", "view", "open", "cat", "show", "get", "grep"), Verb.READ),
    **dict.fromkeys(("list", "ls", "glob"), Verb.LIST),
    **dict.fromkeys(("write", "create", "save", "overwrite", "put", "copy"), Verb.WRITE),
    **dict.fromkeys(("edit", "replace", "insert", "update", "modify", "patch"), Verb.EDIT),
    **dict.fromkeys(("delete", "remove", "rm", "erase", "trash"), Verb.DELETE),
    **dict.fromkeys(("move", "rename", "mv"), Verb.MOVE),
    "append": Verb.APPEND,
    "chmod": Verb.CHANGE_MODE,
    "mkdir": Verb.MAKE_FOLDER,
}


def file_effects(tool: str, arguments: Any) -> list[Effect]:
    """Return nothing for a tool that names no path. An editor's `command`, such as `view`, overrules its name."""
    fields = [(key.lower(), value) for key, value in leaves(arguments)]
    words = name_words(re.split(r"\.|__", tool)[-1]) or name_words(tool)
    if "patch" in words and (patched := list(patch_effects("\n".join(value for _, value in fields)))):
        return [replace(effect, target=as_path(effect.target)) for effect in patched]
    command = arguments.get("command") if isinstance(arguments, Mapping) else None
    named = (*name_words(command[:64] if isinstance(command, str) else ""), *words, *name_words(tool))
    verb = next((_VERBS[word] for word in named if word in _VERBS), None)

    def under(key_pattern: re.Pattern[str]) -> list[str]:
        return [value for key, value in fields if key_pattern.fullmatch(key)]

    paths = [as_path(path) for path in under(_PATH_KEY) if path and "://" not in path and "\n" not in path]
    if verb is Verb.DELETE and not paths:
        paths = [as_path(value) for _, value in fields[:1] if re.fullmatch(r"[\w./~-]{1,300}\.[a-z]\w{0,4}", value)]
    if verb is None or not paths:
        return []
    if verb is Verb.WRITE and {"dir", "directory", "folder"}.intersection(words):
        verb = Verb.MAKE_FOLDER
    if verb in (Verb.MOVE, Verb.WRITE) and (new_paths := under(_NEW_PATH_KEY)):
        taken = Effect(Verb.MOVE if verb is Verb.MOVE else Verb.READ, paths[0])
        return [taken, Effect(Verb.WRITE, as_path(new_paths[0]), source=paths[0])]
    text, replaced = "\n".join(under(_NEW_TEXT_KEY)), "\n".join(under(_OLD_TEXT_KEY))
    return [Effect(verb, path, text, replaced, text_is_whole=bool(under(_NEW_TEXT_KEY))) for path in paths]
