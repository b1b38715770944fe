"""How commands speak: results on standard output, everything else on standard error."""

import json
import sys
import unicodedata
from typing import Any, NoReturn

import click

from airlock_core.errors import AirlockError

_JSON_WANTED = "airlock.json"


def note_json_flag(wanted: bool) -> bool:
    click.get_current_context().meta[_JSON_WANTED] = wanted
    return wanted


def json_wanted() -> bool:
    return bool(click.get_current_context().meta.get(_JSON_WANTED))


json_option = click.option(
    "--json",
    "as_json",
    is_flag=True,
    is_eager=True,
    callback=lambda _context, _parameter, wanted: note_json_flag(wanted),
    help="Print one JSON value.",
)


def visible(text: str) -> str:
    """Spell out control, invisible and direction-changing characters, so that what a person reads is what is there."""
    if text.isprintable() and text.isascii():
        return text
    return "".join(f"⟨U+{ord(char):04X}⟩" if _hides(char) else char for char in text)


def _hides(char: str) -> bool:
    if char in "\n\t":
        return False
    blank_letter = char in "\u034f\u115f\u1160\u2800\u3164\uffa0"
    selector = "\ufe00" <= char <= "\ufe0e" or "\U000e0100" <= char <= "\U000e01ef"
    return blank_letter or selector or unicodedata.category(char) in ("Cc", "Cf", "Cs", "Co", "Zl", "Zp")


def print_json(value: Any) -> None:
    click.echo(json.dumps(value, indent=2))


def say(text: str) -> None:
    click.echo(visible(text))


def tell(text: str) -> None:
    """Print progress or a warning to standard error."""
    click.echo(visible(text), err=True)


def fail(error: AirlockError) -> NoReturn:
    tell(f"Error: {error}")
    if json_wanted():
        problems = [str(problem) for problem in error.problems] or [error.detail]
        print_json({"ok": False, "code": error.code, "error": error.detail, "problems": problems})
    sys.exit(2)
