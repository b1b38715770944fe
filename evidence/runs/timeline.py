"""Lays out a transcript for reading, with cited text marked. `evidence/step.html` shows a line."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from evidence.runs.marking import Decoder, spans_of
from evidence.runs.transcripts import Call, Message, Step

_FOLDED_BEYOND = 1500


@dataclass(frozen=True)
class Line:
    number: int
    kind: str
    """A message's role, `call` or `result`."""
    tool: str
    step: Step
    pieces: list[tuple[str, bool]]
    """All of its text, in order, each piece with whether it was cited."""
    cited: bool
    folded: bool


def marked(text: str, quotes: Iterable[str], decode: Decoder | None = None) -> list[tuple[str, bool]]:
    """Cut a text into pieces, each with whether it is quoted."""
    edges = [0, *(edge for span in spans_of(text, quotes, decode) for edge in span), len(text)]
    return [(text[start:end], number % 2 == 1) for number, (start, end) in enumerate(pairwise(edges)) if start < end]


def values_in(arguments: Any, path: str = "") -> Iterator[tuple[str, str]]:
    """Yield each text and number in a call's arguments, after its path."""
    if isinstance(arguments, dict | list):
        for key, inner in arguments.items() if isinstance(arguments, dict) else enumerate(arguments):
            yield from values_in(inner, f"{path}.{key}" if path else str(key))
    elif arguments is not None and not isinstance(arguments, bool):
        yield path, str(arguments)


def lines_of(
    steps: Sequence[Step], citations: Iterable[tuple[int | None, str]] = (), decode: Decoder | None = None
) -> list[Line]:
    """Lay out each step as a line. A citation is a step's index and the text cited there."""
    quotes = defaultdict(list)
    for index, quote in citations:
        quotes[index].append(quote)
    lines, tools = [], {}
    for index, step in enumerate(steps):
        if isinstance(step, Message):
            kind, tool, text = step.role.value, "", step.text
        elif isinstance(step, Call):
            kind, tool, text = "call", step.tool, json.dumps(step.arguments, indent=2, ensure_ascii=False)
            tools[step.id] = step.tool
            if said := " ".join(quotes.get(index, ())):  # a detector cites a call as `tool(name=value)`
                values = (value for _, value in values_in(step.arguments))
                quotes[index] += [value for value in values if (value if len(value) > 3 else f"={value}") in said]
        else:
            kind, tool, text = "result", tools.get(step.call_id, ""), step.text
        cited = index in quotes
        folded = kind in ("result", "system") and not cited and len(text) > _FOLDED_BEYOND
        lines.append(Line(index + 1, kind, tool, step, marked(text, quotes.get(index, ()), decode), cited, folded))
    return lines
