"""Taxonomy documents as YAML, and the limits that any document must keep before it is looked into."""

import json
import math
from hashlib import sha256
from typing import Any

import yaml

from airlock_core.commands.terminal import visible
from airlock_core.errors import BadInput, Problem, TooLarge
from airlock_core.parsing.json_text import is_storable
from airlock_core.parsing.yaml_text import PlainLoader

MAX_CHARACTERS = 2 << 20
MAX_DEPTH = 32


class _Loader(PlainLoader):
    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value if isinstance(node, yaml.MappingNode) else ():
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"the key {key.value!r} appears twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def analyze_scalar(self, scalar: str) -> Any:
        """Decide how a text is written.

        Letters such as € stay as they are. A text that holds an invisible character is written with escapes.
        """
        self.allow_unicode = visible(scalar) == scalar
        return super().analyze_scalar(scalar)


def load_yaml(text: str) -> dict[str, Any]:
    if len(text) > MAX_CHARACTERS:
        raise TooLarge(f"A taxonomy may have at most {MAX_CHARACTERS >> 20} MiB.")
    try:
        depth = 0
        event: Any
        for event in yaml.parse(text, _Loader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH or isinstance(event, yaml.AliasEvent):
                problem = "nested too deeply" if depth > MAX_DEPTH else "aliases are not read; write the value out"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)
        document = yaml.load(text, _Loader)
    except (yaml.YAMLError, ValueError, LookupError) as error:
        mark = getattr(error, "problem_mark", None)
        fault = Problem(f"line {mark.line + 1}" if mark else "", str(getattr(error, "problem", None) or error))
        raise BadInput("The taxonomy is not valid YAML.", code="bad-taxonomy", problems=[fault]) from None
    if not isinstance(document, dict):
        raise BadInput("A taxonomy must be a mapping with event_types.", code="bad-taxonomy")
    require_plain_json(document)
    return document


def dump_yaml(document: dict[str, Any]) -> str:
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, width=120, allow_unicode=True)


def digest_of(document: Any) -> str:
    return sha256(json.dumps(document, sort_keys=True).encode()).hexdigest()


def require_plain_json(document: Any) -> None:
    size = 0
    pending: list[tuple[tuple[Any, ...], Any]] = [((), document)]
    while pending:
        path, value = pending.pop()
        size += 1 + (len(value) if isinstance(value, str) else 0)
        if size > MAX_CHARACTERS:
            raise TooLarge(f"A taxonomy may have at most {MAX_CHARACTERS >> 20} MiB.")
        if fault := "nested too deeply" if len(path) > MAX_DEPTH else _fault(value):
            place = "".join(f".{part[:64]}" if isinstance(part, str) else f"[{part}]" for part in path)
            problem = Problem(ascii(place.lstrip("."))[1:-1], fault)
            raise BadInput("The taxonomy is not plain data.", code="bad-taxonomy", problems=[problem])
        if isinstance(value, dict):
            pending += [((*path, key), item) for key, inner in value.items() for item in (key, inner)]
        elif isinstance(value, list):
            pending += [((*path, number), item) for number, item in enumerate(value)]


def _fault(value: Any) -> str:
    if isinstance(value, dict):
        return "" if all(isinstance(key, str) for key in value) else "keys must be text; put them in quotes"
    if isinstance(value, str):
        return "" if is_storable(value) else "holds a NUL or half of a surrogate pair"
    if isinstance(value, int | float):
        return "" if abs(value) < 1 << 53 and math.isfinite(value) else "the number is too large; put it in quotes"
    return "" if value is None or isinstance(value, list) else f"{type(value).__name__} is not a JSON value"
