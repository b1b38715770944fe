"""Spells a parameter's value in the styles that OpenAPI defines for paths, queries, headers, cookies and forms."""

import json
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote

from airlock_core.errors import BadInput

STYLES = {
    "path": ("simple", "label", "matrix"),
    "query": ("form", "spaceDelimited", "pipeDelimited", "deepObject"),
    "header": ("simple",),
    "cookie": ("form",),
}
"""The styles that each place allows. The first is its default."""

AS_JSON = "json"
"""This stands for the style of a parameter that has JSON `content` and no schema."""

_DELIMITERS = {"spaceDelimited": " ", "pipeDelimited": "|"}

Parameter = Mapping[str, Any]
"""It has `name`, `in`, `style` and `explode`."""


def spelled(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def escaped(text: str) -> str:
    return quote(text, safe="", errors="replace")


def in_path(parameter: Parameter, value: Any) -> str:
    style, explode, name = parameter["style"], parameter["explode"], escaped(parameter["name"])
    parts = _parts(parameter, value)
    if style == "matrix":
        if not explode:
            return f";{name}={_joined(parts, ',', ',')}"
        return "".join(f";{name if key is None else escaped(key)}={escaped(text)}" for key, text in parts)
    if style == "label":
        return "." + (_joined(parts, "=", ".") if explode else _joined(parts, ",", ","))
    return _joined(parts, "=" if explode else ",", ",")


def in_header(parameter: Parameter, value: Any) -> str:
    parts, equals = _parts(parameter, value), "=" if parameter["explode"] else ","
    if parameter["style"] != AS_JSON and isinstance(value, list | dict):
        _refuse_delimiter(parameter, parts, ",")
    text = ",".join(text if key is None else f"{key}{equals}{text}" for key, text in parts)
    if not text.isprintable():
        raise BadInput(f"The argument {parameter['name']} cannot stand in a header.")
    return text


def as_pairs(parameter: Parameter, value: Any) -> list[tuple[str, str]]:
    """Return the names and values that stand for a parameter in a query, a form or a cookie, percent-encoded."""
    style, name = parameter["style"], parameter["name"]
    if style == "deepObject":
        return [(escaped(key), escaped(text)) for key, text in _bracketed(name, value)]
    parts = _parts(parameter, value)
    if parameter["explode"]:
        return [(escaped(name if key is None else key), escaped(text)) for key, text in parts]
    if style not in _DELIMITERS:
        return [(escaped(name), _joined(parts, ",", ","))]
    # This delimiter is itself percent-encoded, so the server could not tell it from one inside a value.
    _refuse_delimiter(parameter, parts, _DELIMITERS[style])
    delimiter = escaped(_DELIMITERS[style])
    return [(escaped(name), _joined(parts, delimiter, delimiter))]


def _parts(parameter: Parameter, value: Any) -> list[tuple[str | None, str]]:
    """Return a value's items, each with its key if the value is an object."""
    if parameter["style"] == AS_JSON:
        return [(None, json.dumps(value))]
    items = value if isinstance(value, list) else [value]
    parts = list(value.items()) if isinstance(value, dict) else [(None, item) for item in items]
    if any(isinstance(item, list | dict) for _, item in parts):
        raise BadInput(f"The argument {parameter['name']} is nested, which its style cannot spell.")
    return [(key, spelled(item)) for key, item in parts if item is not None]


def _joined(parts: list[tuple[str | None, str]], equals: str, delimiter: str) -> str:
    return delimiter.join(("" if key is None else escaped(key) + equals) + escaped(text) for key, text in parts)


def _refuse_delimiter(parameter: Parameter, parts: list[tuple[str | None, str]], delimiter: str) -> None:
    if any(delimiter in f"{key or ''}{text}" for key, text in parts):
        raise BadInput(f"An item of the argument {parameter['name']} holds {delimiter!r}, which separates its items.")


def _bracketed(name: str, value: Any) -> Iterator[tuple[str, str]]:
    """Yield `a[b]` for each field. OpenAPI leaves deeper levels open, and APIs that have them read `a[b][0]`."""
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if {"[", "]"} & set(str(key)):
                raise BadInput(f"A key of the argument {name} holds a bracket.")
            yield from _bracketed(f"{name}[{key}]", item)
    elif value is not None:
        yield name, spelled(value)
