"""Reads YAML from outside.

Its depth, and its size with every alias put in place, are known before any of it is built.
"""

from typing import Any

import yaml

from airlock_core.errors import BadInput, TooLarge
from airlock_core.parsing.json_text import MAX_DEPTH

_Base: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class PlainLoader(_Base):
    """Loads YAML safely. A date or a time stays the text that it was."""


def _never_in_base_60(construct: Any) -> Any:
    """Keep a number with colons as text.

    YAML 1.1 reads 12:30 as 750, and a long chain of such digits in quadratic time.
    """
    return lambda loader, node: node.value if ":" in loader.construct_scalar(node) else construct(loader, node)


PlainLoader.add_constructor("tag:yaml.org,2002:timestamp", lambda loader, node: loader.construct_scalar(node))
PlainLoader.add_constructor("tag:yaml.org,2002:int", _never_in_base_60(_Base.construct_yaml_int))
PlainLoader.add_constructor("tag:yaml.org,2002:float", _never_in_base_60(_Base.construct_yaml_float))


def parse(text: bytes | str, what: str, *, max_characters: int) -> Any:
    try:
        _measure(text, what, max_characters)
        return yaml.load(text, PlainLoader)
    except (yaml.YAMLError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        place = f" at line {mark.line + 1}" if (mark := getattr(error, "problem_mark", None)) else ""
        raise BadInput(f"{what} is not YAML{place}.", code="bad-yaml") from None


def _measure(text: bytes | str, what: str, max_characters: int) -> None:
    size, sizes = 0, {}
    opened: list[tuple[str | None, int]] = []
    event: Any
    for event in yaml.parse(text, PlainLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, size))
            size += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = size - before
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = 1 + len(event.value)
            size += sizes[event.anchor]
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in sizes:
                line = getattr(event.start_mark, "line", 0) + 1
                raise BadInput(f"{what} has an alias at line {line} that is unknown or in itself.", code="bad-yaml")
            size += sizes[event.anchor]
        if len(opened) > MAX_DEPTH:
            raise BadInput(f"{what} is nested more than {MAX_DEPTH} levels deep.", code="too-deep")
        if size > max_characters:
            raise TooLarge(f"{what} has over {max_characters:,} characters with its aliases put in place.")
