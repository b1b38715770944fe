"""Writes cells that were stored with a type, as the text that a person would have typed."""

from datetime import date, time

from audit.inventories.cells.values import NOT_TEXT

EXACT_DIGITS = 15


def as_cell(value: object) -> str:
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value)) if abs(value) < 10**EXACT_DIGITS else f"{value:.14e}"
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    return NOT_TEXT if isinstance(value, bool | list | dict) else str(value)
