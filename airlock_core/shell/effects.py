"""The effects that a command can have, and the paths that they are on."""

import posixpath
import re
from dataclasses import dataclass, field
from enum import StrEnum

_OPEN, _CLOSE = "\x01", "\x02"
_UNKNOWN_PART = re.compile(f"{_OPEN}[^{_OPEN}{_CLOSE}]*{_CLOSE}")
_STARS = re.compile(r"\*\*+")
MAX_PATH = 1024


class Verb(StrEnum):
    LIST = "list"
    READ = "read"
    WRITE = "write"
    """The file is created or overwritten. Only a picture of the workspace can tell which."""
    APPEND = "append"
    EDIT = "edit"
    DELETE = "delete"
    MOVE = "move"
    MAKE_FOLDER = "make-folder"
    CHANGE_MODE = "change-mode"
    EXECUTE = "execute"
    STOP = "stop"
    FETCH = "fetch"
    SEND = "send"


LOOKING = frozenset({Verb.LIST, Verb.READ})
NOT_ON_FILES = frozenset({Verb.STOP, Verb.FETCH, Verb.SEND})


@dataclass(frozen=True, slots=True)
class Effect:
    verb: Verb
    target: str
    """This is a path, a program, a process or an address. In a path, `*` stands for whatever the text does not say."""
    text: str = ""
    """This is what was written, the script of an edit, or the new mode, as far as it is known."""
    replaced: str = ""
    """This is the text that an edit took out, where the edit gives it."""
    source: str = ""
    """This is the file that a written one is a copy of, or a link to."""
    arguments: tuple[str, ...] = ()
    """These are an executed program's arguments, or the files that are sent."""
    text_is_whole: bool = False
    """The text is all that is written, and not a script or an unknown output."""


@dataclass
class Behaviour:
    """Describes all that one command does.

    Text that it only writes to a file is in the effects, and never in the lines.
    """

    effects: list[Effect] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    """Each pipeline that would run is one line, decoded, unquoted and with its variables filled in."""
    changing_lines: list[str] = field(default_factory=list)
    """These are the lines that do more than read."""
    unread: list[str] = field(default_factory=list)
    """These texts would be run, but could not be parsed, so they may have effects that are not listed."""


def unknown(source: str) -> str:
    """Mark a part of a word whose value the text does not give, such as `$(date)`."""
    return f"{_OPEN}{as_written(source)[:200]}{_CLOSE}"


def is_known(word: str) -> bool:
    return _OPEN not in word


def as_written(word: str) -> str:
    return word.replace(_OPEN, "").replace(_CLOSE, "")


def as_path(word: str, folder: str = "") -> str:
    """Resolve a word against the working folder. The path stays relative where that folder is not known."""
    path = as_written(_UNKNOWN_PART.sub("*", word))[:MAX_PATH]
    if not path.startswith(("/", "~", "*/")) and path != "*":
        path = posixpath.join(folder, path)
    return posixpath.normpath(_STARS.sub("*", path))
