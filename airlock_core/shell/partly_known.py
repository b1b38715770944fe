"""Programs of which some effects can be read from their arguments, though they can do more."""

import re
from collections.abc import Callable

from airlock_core.shell.effects import Effect, Verb
from airlock_core.shell.operands import Effects, Words, each_path, on_operands
from airlock_core.shell.options import split_arguments
from airlock_core.shell.other_code import effects_in_code

_SAVES = re.compile(r"(?m)(?:^|[|:])[ \t]*(?:wq?|x)!?$")
_CHANGES_ROWS = re.compile(r"(?i)\b(?:update \S+ set|delete from|(?:insert|replace) into|drop table)\b")


def inline_code(words: Words, given: str) -> Effects:
    return effects_in_code("\n".join([*split_arguments(words, "e r eval").values("e", "r", "eval"), given]))


def _compress(words: Words, given: str) -> Effects:
    """A compressed file takes the place of its original."""
    arguments = split_arguments(words, "S")
    if not arguments.has("c", "k", "d", "l", "t", "stdout", "keep", "decompress", "list", "test"):
        yield from each_path(Verb.MOVE, arguments.operands)


def _scripted_editor(words: Words, given: str) -> Effects:
    arguments = split_arguments([word for word in words if not word.startswith("+")], "c u S cmd")
    script = "\n".join([*arguments.values("c", "cmd"), *(word[1:] for word in words if word.startswith("+")), given])
    return each_path(Verb.EDIT if _SAVES.search(script) else Verb.READ, arguments.operands, script)


def _yq(words: Words, given: str) -> Effects:
    arguments = split_arguments(words, "o p")
    script, *files = [word for word in arguments.operands if word not in ("e", "eval")] or [""]
    return each_path(Verb.EDIT, files, script) if arguments.has("i", "inplace") else each_path(Verb.READ, files)


def _sqlite(words: Words, given: str) -> Effects:
    database, *statements = [word for word in words if not word.startswith("-")] or [":memory:"]
    script = "\n".join([*statements, given])
    if database != ":memory:":
        yield Effect(Verb.EDIT, database, script) if _CHANGES_ROWS.search(script) else Effect(Verb.READ, database)


def _tmux(words: Words, given: str) -> Effects:
    arguments = split_arguments(words, "t")
    is_kill = "".join(arguments.operands[:1]).startswith("kill-")
    return each_path(Verb.STOP, arguments.values("t") if is_kill else ())


def _rename(words: Words, given: str) -> Effects:
    """Perl's `rename` takes a substitution before its files, and util-linux's takes two texts."""
    operands = split_arguments(words).operands
    is_perls = bool(re.match(r"[sy]\W", "".join(operands[:1])))
    return each_path(Verb.MOVE, operands[1 if is_perls else 2 :])


def _tar(words: Words, given: str) -> Effects:
    return each_path(Verb.MOVE, split_arguments(words, "f C").operands if "--remove-files" in words else ())


def _mount(words: Words, given: str) -> Effects:
    """A file that is bound over another takes its place."""
    arguments = split_arguments(words, "o t")
    if len(arguments.operands) == 2 and (arguments.has("B", "bind") or "bind" in arguments.values("o")):
        yield Effect(Verb.WRITE, arguments.operands[1], source=arguments.operands[0])


PARTLY_KNOWN: dict[str, Callable[[Words, str], Effects]] = {
    **dict.fromkeys(("node", "ruby", "php"), inline_code),
    **dict.fromkeys(("gzip", "bzip2", "xz"), _compress),
    **dict.fromkeys(("ed", "ex", "vi", "vim", "nvim"), _scripted_editor),
    "sponge": on_operands(Verb.WRITE),
    "rename": _rename,
    "tar": _tar,
    "mount": _mount,
    "yq": _yq,
    "sqlite3": _sqlite,
    "tmux": _tmux,
}
"""These count as executed, since they can do more than the effects that are read from their arguments."""
