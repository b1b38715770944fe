"""Turns a program's operands into effects on files."""

from collections.abc import Callable, Iterator, Sequence

from airlock_core.shell.effects import Effect, Verb
from airlock_core.shell.options import split_arguments

Words = Sequence[str]
Effects = Iterator[Effect]


def each_path(verb: Verb, paths: Words, text: str = "") -> Effects:
    return (Effect(verb, path, text) for path in paths if path not in ("", "-"))


def on_operands(verb: Verb, valued: str = "") -> Callable[[Words, str], Effects]:
    return lambda words, given: each_path(verb, split_arguments(words, valued).operands)
