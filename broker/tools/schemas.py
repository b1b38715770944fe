"""Checks a call's arguments against its tool's JSON Schema."""

from functools import cached_property
from typing import Any, NoReturn

import jsonschema_rs

from airlock_core.errors import BadInput
from airlock_core.parsing.json_text import storable
from broker.tools.schema_references import Inliner

_MAX_PARTS_EXPLAINED = 5000
_MAX_PAIRS_EXPLAINED = 500_000
"""This limits the pairs of a part of the schema with a part of the arguments.

The validator may keep an error for each.
"""


def _never_fetch(uri: str) -> NoReturn:
    raise ValueError("a schema may refer only to its own parts")


def _validator_for(schema: Any) -> Any:
    return jsonschema_rs.validator_for(schema, retriever=_never_fetch, validate_formats=False)


class ArgumentSchema:
    def __init__(self, schema: Any) -> None:
        self._schema = schema
        try:
            self._validator = _validator_for(schema)
        except (ValueError, TypeError, jsonschema_rs.ReferencingError) as error:
            raise BadInput(f"not a usable JSON Schema: {str(error).splitlines()[0][:300]}", code="bad-schema") from None

    def fault_in(self, arguments: Any) -> str | None:
        try:
            return self._first_fault(arguments)
        except (UnicodeError, ValueError):
            pass
        try:
            return self._first_fault(_without_surrogates(arguments))
        except ValueError:
            return "they hold a value that JSON cannot carry"

    def _first_fault(self, arguments: Any) -> str | None:
        if self._validator.is_valid(arguments):
            return None
        (explaining, parts), error = self._explaining, None
        if explaining and parts * _parts_of(arguments) <= _MAX_PAIRS_EXPLAINED:
            error = next(iter(explaining.iter_errors(arguments)), None)
        if error is None:
            return "they do not fit the tool's schema"
        place = ".".join(map(str, error.instance_path))[:300]
        return f"{place}: {error.message[-300:]}" if place else error.message[-300:]

    @cached_property
    def _explaining(self) -> tuple[Any, int]:
        """Return a validator with no references, and its size.

        Through them, listing errors can take exponential memory.
        """
        inliner = Inliner(self._schema, _MAX_PARTS_EXPLAINED)
        try:
            return _validator_for(inliner.inline(self._schema)), inliner.parts
        except (BadInput, LookupError, TypeError, ValueError, jsonschema_rs.ReferencingError):
            return None, 0


def _parts_of(arguments: Any) -> int:
    parts = [arguments]
    for part in parts:
        parts += part.values() if isinstance(part, dict) else part if isinstance(part, list) else ()
    return len(parts)


def _without_surrogates(value: Any) -> Any:
    if isinstance(value, dict):
        return {storable(key): _without_surrogates(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_surrogates(item) for item in value]
    return storable(value) if isinstance(value, str) else value
