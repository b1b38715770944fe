"""Gives the parts of an OpenAPI document, counting each against the limit on its size."""

from typing import Any

from broker.tools.schema_references import Inliner

MAX_PARTS = 1_000_000


class Unsupported(Exception):
    """Signals that airlock could not send an operation as its document describes it. The message says why."""


class Document(Inliner):
    """Reads an OpenAPI document.

    A part that is malformed raises a LookupError, a TypeError, a ValueError or an AttributeError.
    """

    def text(self, value: Any) -> str:
        if not isinstance(value, str):
            raise TypeError
        self.count(value)
        return value
