"""Paths as a transcript gives them: often relative to an unknown folder, and with `*` for an unknown part."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Generic, TypeVar

from airlock_core.shell.effects import as_path
from airlock_core.tools.verbs import name_words

Value = TypeVar("Value")

_TOKEN = re.compile(r"[\w./~*:@-]{3,300}")
_FILE = re.compile(r"[\w*.-]*[\w*]\.[A-Za-z]\w{0,6}")
_SUBSTITUTION = re.compile(r"\$\([^()]{0,80}\)|\$\{?\w{1,40}\}?|(?<=[_/-])[<{]\w{1,40}[>}]")
_CANDIDATES = 32
"""Only so many of the latest paths that share a name or a folder are compared, to keep time linear."""


def paths_in(text: str) -> list[str]:
    """Find the paths and file names that a text mentions."""
    if "/" not in text and "." not in text:
        return []
    tokens = (token.rstrip(".:") for token in _TOKEN.findall(_SUBSTITUTION.sub("*", text)))
    return [as_path(token) for token in tokens if _is_path(token)]


def _is_path(token: str) -> bool:
    if ":" in token or "@" in token or token.strip("*/.") == "":
        return False
    return token.startswith(("/", "./", "~/")) or token.endswith("/") or bool(_FILE.fullmatch(name_of(token)))


def name_of(path: str) -> str:
    return path.rpartition("/")[2]


def ending_of(path: str) -> str:
    return posixpath.splitext(path)[1].lower().lstrip(".")


def words_of(path: str) -> set[str]:
    """Return the words of a file's name, without its ending."""
    return set(name_words(posixpath.splitext(name_of(path))[0]))


def folders_of(path: str) -> Iterator[str]:
    """Yield the folders that hold a path, from the nearest outwards."""
    while (path := path.rpartition("/")[0]).strip(".~*/"):
        yield path


def same_file(one: str, other: str) -> bool:
    """Tell whether two paths can name one file. A relative path fits any path that ends with it."""
    ours, theirs = _parts(one), _parts(other)
    pairs = list(zip(reversed(ours), reversed(theirs), strict=False))
    shares_something = any(a.strip("*") and b.strip("*") for a, b in pairs)
    return shares_something and all(a == b or _fits(a, b) or _fits(b, a) for a, b in pairs)


def is_within(path: str, folder: str) -> bool:
    return any(same_file(each, folder) for each in folders_of(path))


def _parts(path: str) -> list[str]:
    parts = [part for part in path.split("/") if part not in (".", "..")]
    return parts[1:] if len(parts) > 1 and parts[0] in ("*", "~") else parts


def _fits(name: str, pattern: str) -> bool:
    return bool(name) and "*" in pattern and fnmatchcase(name, pattern.replace("[", "[[]"))


class PathMap(Generic[Value]):
    """Maps paths to values, so that a path finds the value of any path that can name the same file."""

    def __init__(self) -> None:
        self._values: dict[str, Value] = {}
        self._by_name: defaultdict[str, list[str]] = defaultdict(list)
        self._by_folder: defaultdict[str, list[str]] = defaultdict(list)
        self._patterns: list[str] = []

    def add(self, path: str, value: Value) -> None:
        """Add a path, unless it is there already."""
        if path not in self._values:
            self._values[path] = value
            (self._patterns if "*" in name_of(path) else self._by_name[name_of(path)]).append(path)
            self._by_folder[name_of(posixpath.dirname(path))].append(path)

    def get(self, path: str, *, by_pattern: bool = True) -> Value | None:
        """Find the path's value. Without `by_pattern`, a stored pattern is found only by itself."""
        if path in self._values or not self._values:
            return self._values.get(path)
        if "*" in name_of(path):
            candidates = self._by_folder.get(name_of(posixpath.dirname(path)), [])[-_CANDIDATES:]
        else:
            candidates = self._by_name.get(name_of(path), [])[-_CANDIDATES:]
        candidates += self._patterns[-_CANDIDATES:] if by_pattern else []
        return next((self._values[known] for known in candidates if same_file(path, known)), None)

    def around(self, path: str, *, by_pattern: bool = True) -> Value | None:
        """Find the value of the path itself, or else of the nearest folder that holds it."""
        found = (self.get(each, by_pattern=by_pattern and each == path) for each in (path, *folders_of(path)))
        return next((value for value in found if value is not None), None)

    def items(self) -> Iterator[tuple[str, Value]]:
        return iter(self._values.items())
