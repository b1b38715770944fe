"""Splits a program's arguments into options and operands, as most programs do."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Arguments:
    options: tuple[tuple[str, str], ...]
    """Each option is a name without its dashes, and its value or an empty text."""
    operands: tuple[str, ...]

    def has(self, *names: str) -> bool:
        return any(name in names for name, _ in self.options)

    def values(self, *names: str) -> list[str]:
        return [value for name, value in self.options if name in names]


def split_arguments(words: Sequence[str], valued: str = "", *, until_operand: bool = False) -> Arguments:
    """Split words into options and operands.

    `valued` names the options that take a value. With `until_operand`, the first operand ends the options.
    """
    takes_value = valued.split()
    options: list[tuple[str, str]] = []
    operands: list[str] = []
    remaining = iter(words)
    for word in remaining:
        if word == "--":
            operands += remaining
        elif word.startswith("--"):
            name, equals, value = word[2:].partition("=")
            options.append((name, next(remaining, "") if name in takes_value and not equals else value))
        elif word.startswith("-") and len(word) > 1:
            for after, letter in enumerate(word[1:32], 2):
                if letter in takes_value:
                    options.append((letter, word[after:] or next(remaining, "")))
                    break
                options.append((letter, ""))
        else:
            operands += [word, *remaining] if until_operand else [word]
    return Arguments(tuple(options), tuple(operands))
