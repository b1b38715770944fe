"""Filters that every template has."""

import json
import re
from datetime import datetime
from typing import Any

from django import template

from airlock_core import clock
from airlock_core.wording import counted

register = template.Library()
register.filter(counted)

_TONES = {
    "good": "allow approved done accepted ready reported complete passed covered contained",
    "bad": "deny denied rejected failed revoked suspended withdrawn overdue unchecked critical high",
    "warn": "hold held expired unknown partial jobs-only waiting medium disputed",
    "info": "live seeding forwarding building checking storing",
}
_TONE_OF = {word: tone for tone, words in _TONES.items() for word in words.split()}
_FOR_A_FORM = {
    r"or map it: --map \w+=COLUMN": "or choose it under “Map columns”",
    r"with --columns": "under “Column names”",
    r"give --timezone": "fill in “Time zone”",
    r"--timezone": "“Time zone”",
    r"give --date-order": "set “Date order” to",
    r"with --job or --job-map": "under “Job” or “Job map”",
    r"(?<![\w/])GET /event-types lists them": "“Event types” lists them",
    r"(?<![\w/])GET /detectors lists them": "“Detectors” lists them",
    r"Upload it to /canary-sets": "Upload it under “Canary sets”",
}


@register.filter
def when(moment: int | datetime | str | None) -> str:
    """Format a time to the minute, in UTC. It may be the log's milliseconds, a datetime or RFC 3339."""
    if moment is None or moment == "":
        return "–"
    if isinstance(moment, int):
        moment = clock.to_datetime(moment)
    return str(moment)[:16].replace("T", " ")


@register.filter
def grouped(number: Any) -> str:
    return f"{number:,}" if isinstance(number, int) else "–"


@register.filter
def pretty(value: Any) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)


@register.filter
def short(identifier: str) -> str:
    return str(identifier)[:8]


@register.filter
def tone(word: str) -> str:
    """Return the CSS class that colours a state's badge."""
    return _TONE_OF.get(str(word), "")


@register.filter
def pairs(mapping: dict[str, Any] | None) -> list[tuple[str, Any]]:
    """Return the items of a mapping whose keys users chose.

    In a template, `labels.items` would give a label that is named `items`.
    """
    return list(mapping.items()) if mapping else []


@register.filter
def as_label(key: str, value: str) -> str:
    """Write a label as a form's field reads it."""
    needs_quotes = "," in value or value.startswith('"')
    doubled = value.replace('"', '""')
    return f'{key}="{doubled}"' if needs_quotes else f"{key}={value}"


@register.filter
def for_a_form(text: str) -> str:
    """Reword what the API and the commands say for a person at a form, who has fields and no flags."""
    for pattern, words in _FOR_A_FORM.items():
        text = re.sub(pattern, words, text)
    return text
