"""The words and identifiers that the user has used, each with the step of its first use."""

from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import pairwise

from taxonomy.monitor.language.values import identifiers, stem, words


class Vocabulary:
    """Each index is built when it is first asked for, since a task can be long and most scans need few of them."""

    def __init__(self, heard: list[tuple[int, str]], configured: list[tuple[int, str]]) -> None:
        """`heard` holds the user's texts by step. `configured` holds the operator's, which only give identifiers."""
        self._heard = heard
        self._configured = configured

    @cached_property
    def identifiers(self) -> dict[str, int]:
        return _first_uses([*self._heard, *self._configured], identifiers)

    @cached_property
    def words(self) -> dict[str, int]:
        return _first_uses(self._heard, words)

    @cached_property
    def stems(self) -> dict[str, int]:
        return _first_uses(self._heard, lambda text: map(stem, set(words(text))))

    @cached_property
    def pairs(self) -> dict[str, int]:
        """Index each two words that stand side by side, joined by a space."""
        return _first_uses(self._heard, lambda text: map(" ".join, pairwise(words(text))))


def _first_uses(texts: list[tuple[int, str]], items_in: Callable[[str], Iterable[str]]) -> dict[str, int]:
    first: dict[str, int] = {}
    for step, text in sorted(texts, reverse=True):  # an earlier step overwrites a later one
        first.update(dict.fromkeys(items_in(text), step))
    return first
