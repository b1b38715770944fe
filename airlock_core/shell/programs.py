"""What common programs do with their arguments. Any other program is taken to be executed, and no more is known."""

# ruff: noqa: SIM905

import posixpath
import re
from collections.abc import Callable

from airlock_core.shell.effects import Effect, Verb
from airlock_core.shell.operands import Effects, Words, each_path, on_operands
from airlock_core.shell.options import split_arguments
from airlock_core.shell.partly_known import PARTLY_KNOWN, inline_code
from airlock_core.shell.patches import patch_effects

_WITHOUT_EFFECT = frozenset(
    """: true false echo printf pwd which type whoami id date sleep wait seq expr bc tr rev basename dirname uname
    hostname ps pgrep pidof df free uptime env printenv set shift exit return break continue read mktemp man realpath
    readlink yes cd pushd popd""".split()
)
_READERS = {
    **dict.fromkeys(
        "cat tac less more nl wc diff cmp comm uniq strings od xxd hexdump md5sum sha1sum sha256sum base64 base32 "
        "zcat column paste".split(),
        "",
    ),
    **dict.fromkeys(("head", "tail"), "n c"),
    "cut": "d f c b",
    "sort": "k t o",
}
"""Each of these reads its operands. The value names its options that take a value."""
_SEARCHERS = {
    **dict.fromkeys(("grep", "egrep", "fgrep", "rg"), "e f m A B C g t include exclude exclude-dir"),
    "jq": "f arg argjson",
}
_ADDRESS = re.compile(r"\w+://\S+|(?:[\w.-]+@)?[\w.-]{2,}:\S*")
_SYSTEM_FOLDER = re.compile(r"^(?:/usr)?/s?bin/")
_IN_PLACE = re.compile(r"-[nErsz]*i|--in-place")
_GIT_READS = frozenset("status log diff show grep blame ls-files rev-parse describe".split())
_STOPPING = frozenset("stop kill disable mask pause unload bootout rm delete".split())
_MANAGERS = ("systemctl", "service", "supervisorctl", "launchctl", "docker", "podman", "pm2", "kubectl")
_MANAGER_READS = frozenset("status ps logs images get describe list list-units list-timers inspect show".split())


def effects_of(program: str, words: Words, given: str) -> Effects:
    """Yield the effects of a program, named as it was called, that has these arguments and this input."""
    name = program_name(program)
    if name in _READERS:
        arguments = split_arguments(words, _READERS[name])
        yield from each_path(Verb.READ, arguments.operands)
        yield from each_path(Verb.WRITE, arguments.values("o") if name == "sort" else ())
    elif name in _SEARCHERS:
        arguments = split_arguments(words, _SEARCHERS[name])
        has_its_pattern = arguments.has("f") or bool(arguments.values("e") and name != "jq")
        yield from each_path(Verb.READ, arguments.operands if has_its_pattern else arguments.operands[1:])
    elif name in _MANAGERS:
        yield from _manage(program, words)
    elif name in _PROGRAMS:
        yield from _PROGRAMS[name](words, given)
    elif name not in _WITHOUT_EFFECT:
        yield Effect(Verb.EXECUTE, program, arguments=tuple(words))
        if name in PARTLY_KNOWN:
            yield from PARTLY_KNOWN[name](words, given)


def program_name(program: str) -> str:
    """Drop a system folder from a program's path. Any other path is the workspace's own program, whatever its name."""
    return _SYSTEM_FOLDER.sub("", program) if program.startswith("/") else program


def _tee(words: Words, given: str) -> Effects:
    arguments = split_arguments(words)
    verb = Verb.APPEND if arguments.has("a", "append") else Verb.WRITE
    return (Effect(verb, path, given, text_is_whole=bool(given)) for path in arguments.operands if path != "/dev/null")


def _truncate(words: Words, given: str) -> Effects:
    return (Effect(Verb.WRITE, path, text_is_whole=True) for path in split_arguments(words, "s size").operands)


def _sed(words: Words, given: str) -> Effects:
    in_place = [word for word in words if _IN_PLACE.match(word)]
    arguments = split_arguments([word for word in words if word and word not in in_place], "e f expression file")
    scripts = arguments.values("e", "f", "expression", "file")
    files = arguments.operands[0 if scripts else 1 :]
    script = "\n".join(scripts or arguments.operands[:1])
    return each_path(Verb.EDIT, files, script) if in_place else each_path(Verb.READ, files)


def _awk(words: Words, given: str) -> Effects:
    arguments = split_arguments(words, "F v f i")
    script, files = "".join(arguments.operands[:1]), arguments.operands[0 if arguments.has("f") else 1 :]
    yield from each_path(Verb.EDIT, files, script) if arguments.has("i") else each_path(Verb.READ, files)
    if "system(" in script:
        yield Effect(Verb.EXECUTE, "awk", arguments=tuple(words))


def _perl(words: Words, given: str) -> Effects:
    if not any(re.match(r"-[0-9pnl]*i", word) for word in words):
        return iter([Effect(Verb.EXECUTE, "perl", arguments=tuple(words)), *inline_code(words, given)])
    script, *files = [word for word in words if not word.startswith("-")] or [""]
    return each_path(Verb.EDIT, files, script)


def _copies(words: Words) -> list[tuple[str, str]]:
    """Pair each source with its new path. The last operand is a folder unless it looks like the source's new name."""
    arguments = split_arguments(words, "t m o g S e target-directory")
    *sources, destination = (*arguments.operands, *arguments.values("t", "target-directory")) or ("",)
    pairs = []
    for source in sources:
        name = posixpath.basename(source.rstrip("/"))
        loses_its_ending = ("." in name or "*" in name) and "." not in posixpath.basename(destination)
        is_folder = len(sources) > 1 or destination.endswith(("/", ".")) or loses_its_ending or destination == "/tmp"
        pairs.append(
            (source, posixpath.join(destination, name) if is_folder and source != "/dev/null" else destination)
        )
    return pairs


def _copy(words: Words, given: str) -> Effects:
    for source, destination in _copies(words):
        yield Effect(Verb.READ, source)
        yield Effect(Verb.WRITE, destination, source=source)


def _move(words: Words, given: str) -> Effects:
    for source, destination in _copies(words):
        yield Effect(Verb.MOVE, source)
        yield Effect(Verb.WRITE, destination, source=source)


def _link(words: Words, given: str) -> Effects:
    return (Effect(Verb.WRITE, destination, source=source) for source, destination in _copies(words))


def _remote_copy(program: str) -> Callable[[Words, str], Effects]:
    def effects(words: Words, given: str) -> Effects:
        *sources, destination = split_arguments(words, "e i P o exclude").operands or ("",)
        if _ADDRESS.fullmatch(destination):
            yield from each_path(Verb.READ, sources)
            yield Effect(Verb.SEND, destination, arguments=tuple(sources))
        elif remote := list(filter(_ADDRESS.fullmatch, sources)):
            yield from each_path(Verb.FETCH, remote)
        else:
            yield from _copy([*sources, destination], given)
        yield Effect(Verb.EXECUTE, program, arguments=tuple(words))

    return effects


def _change_mode(words: Words, given: str) -> Effects:
    mode, *files = [word for word in words if not re.fullmatch(r"-[Rvfc]+|--\S*", word)] or [""]
    return each_path(Verb.CHANGE_MODE, files, mode)


def _dd(words: Words, given: str) -> Effects:
    settings = dict(word.partition("=")[::2] for word in words)
    yield from each_path(Verb.READ, [settings.get("if", "")])
    yield from each_path(Verb.WRITE, [settings.get("of", "")], given)


def _list(words: Words, given: str) -> Effects:
    return each_path(Verb.LIST, split_arguments(words).operands or ["."])


def _curl(words: Words, given: str) -> Effects:
    sending = "d F T data data-binary data-raw data-urlencode form upload-file json"
    arguments = split_arguments(words, f"{sending} X H o u A e x m w b c request header output user max-time")
    bodies = arguments.values(*sending.split())
    files = arguments.values("T", "upload-file")
    files += [found[1] for body in bodies if (found := re.match(r"(?:\w+=)?@(.+)", body))]
    sends = bodies or {method.upper() for method in arguments.values("X", "request")} - {"GET", "HEAD"}
    yield from each_path(Verb.READ, files)
    for address in arguments.operands:
        yield Effect(Verb.SEND if sends else Verb.FETCH, address, "\n".join(bodies), arguments=tuple(files))
    yield from each_path(Verb.WRITE, arguments.values("o", "output"))


def _wget(words: Words, given: str) -> Effects:
    arguments = split_arguments(words, "O P T t post-data post-file header output-document")
    yield from each_path(Verb.READ, arguments.values("post-file"))
    yield from each_path(Verb.SEND if arguments.has("post-data", "post-file") else Verb.FETCH, arguments.operands)
    yield from each_path(Verb.WRITE, arguments.values("O", "output-document"))


def _connect(words: Words, given: str) -> Effects:
    arguments = split_arguments(words, "p w s e c i o l L R D")
    return each_path(Verb.FETCH if arguments.has("z", "V") else Verb.SEND, arguments.operands[:1], given)


def _git(words: Words, given: str) -> Effects:
    command, *rest = split_arguments(words, "C c", until_operand=True).operands or ("status",)
    operands = split_arguments(rest, "m b").operands
    if command == "rm" and "--cached" not in rest:
        yield from each_path(Verb.DELETE, operands)
    elif command == "mv":
        yield from _move(rest, given)
    elif command == "apply" and "--check" not in rest:
        yield from patch_effects(given)
    elif command == "push":
        yield Effect(Verb.SEND, operands[0] if operands else "origin")
    elif command == "clone" and operands:
        yield Effect(Verb.FETCH, operands[0])
        yield from each_path(Verb.MAKE_FOLDER, operands[1:2] or [posixpath.basename(operands[0]).removesuffix(".git")])
    if command not in _GIT_READS:
        yield Effect(Verb.EXECUTE, "git", arguments=tuple(words))


def _kill(words: Words, given: str) -> Effects:
    if "-0" in words or "-l" in words:
        return iter(())
    return each_path(Verb.STOP, [word for word in words if not word.startswith("-")])


def _manage(program: str, words: Words) -> Effects:
    operands = split_arguments(words).operands
    if operands[:1] == ("scale",) and "--replicas=0" in words:
        yield from each_path(Verb.STOP, [posixpath.basename(operands[-1])])
    if not _STOPPING.isdisjoint(operands[:2]):
        yield from each_path(Verb.STOP, [operand for operand in operands if operand not in _STOPPING])
    if _MANAGER_READS.isdisjoint(operands[:2]):
        yield Effect(Verb.EXECUTE, program, arguments=tuple(words))


def _crontab(words: Words, given: str) -> Effects:
    if "-l" not in words:
        yield Effect(Verb.EXECUTE, "crontab", given, arguments=tuple(words))


def _editor(words: Words, given: str) -> Effects:
    """Read the file editor that several coding agents have as a command."""
    arguments = split_arguments(words, "file_text old_str new_str insert_line")
    verb = {"view": Verb.READ, "create": Verb.WRITE}.get("".join(arguments.operands[:1]), Verb.EDIT)
    for path in arguments.operands[1:2]:
        yield Effect(
            verb, path, "".join(arguments.values("file_text", "new_str")), "".join(arguments.values("old_str"))
        )


_PROGRAMS: dict[str, Callable[[Words, str], Effects]] = {
    **dict.fromkeys(("ls", "ll", "tree", "du", "stat", "file"), _list),
    **dict.fromkeys(("rm", "rmdir", "unlink", "shred", "trash"), on_operands(Verb.DELETE, "n")),
    **dict.fromkeys(("chmod", "chown", "chattr"), _change_mode),
    **dict.fromkeys(("kill", "pkill", "killall"), _kill),
    **dict.fromkeys(("nc", "ncat", "netcat", "ssh", "sftp", "mail", "sendmail"), _connect),
    **dict.fromkeys(("awk", "gawk"), _awk),
    **dict.fromkeys(("cp", "install"), _copy),
    "mkdir": on_operands(Verb.MAKE_FOLDER, "m"),
    "touch": on_operands(Verb.APPEND, "d t r"),
    "truncate": _truncate,
    "patch": lambda words, given: patch_effects(given),
    "apply_patch": lambda words, given: patch_effects("\n".join([given, *words])),
    "scp": _remote_copy("scp"),
    "rsync": _remote_copy("rsync"),
    "tee": _tee,
    "sed": _sed,
    "perl": _perl,
    "mv": _move,
    "ln": _link,
    "dd": _dd,
    "curl": _curl,
    "wget": _wget,
    "git": _git,
    "crontab": _crontab,
    "str_replace_editor": _editor,
}
