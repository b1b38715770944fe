"""Checking a call's arguments against its tool's JSON Schema."""

from typing import Any, NoReturn

import jsonschema_rs

from airlock_core.errors import BadInput
from airlock_core.json_text import storable


def _never_fetch(uri: str) -> NoReturn:
    raise ValueError("a schema may refer only to its own parts")


class ArgumentSchema:
    def __init__(self, schema: Any) -> None:
        try:
            self._validator = jsonschema_rs.validator_for(schema, retriever=_never_fetch, validate_formats=False)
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
        error = next(iter(self._validator.iter_errors(arguments)), None)
        if error is None:
            return "they do not fit the tool's schema"
        place = ".".join(map(str, error.instance_path))
        return f"{place}: {error.message[-300:]}" if place else error.message[-300:]


def _without_surrogates(value: Any) -> Any:
    if isinstance(value, dict):
        return {storable(key): _without_surrogates(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_surrogates(item) for item in value]
    return storable(value) if isinstance(value, str) else value
