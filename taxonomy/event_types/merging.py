"""Merges a new starter set into a taxonomy that staff may have edited. Where both changed a thing, staff's stays."""

from dataclasses import dataclass, field
from typing import Any

from airlock_core.errors import BadInput
from taxonomy.event_types.changes import by_name
from taxonomy.event_types.definitions import parse_taxonomy

Document = dict[str, Any]
_ABSENT: Any = object()
_LISTS_OF_CASES = ("counts", "does_not_count", "references")


@dataclass
class Merge:
    document: Document
    kept: list[str] = field(default_factory=list)
    """These are the places where the starter changed too, and staff's version was kept."""


def merge_starter(old_starter: Document, edited: Document, new_starter: Document) -> Merge:
    """Merge field by field. A type that would not be valid so stays wholly as staff had it."""
    kept: list[str] = []
    merged = _merged("", old_starter, edited, new_starter, kept)
    if _is_valid(merged):
        return Merge(merged, kept)
    # Start from staff's valid document, and take each part of the merge that leaves it valid.
    document = {**edited, "variations": {**edited.get("variations", {}), **merged.get("variations", {})}}
    document = document if _is_valid(document) else edited
    for spec in merged["event_types"]:
        types = {each["key"]: each for each in document["event_types"]} | {spec["key"]: spec}
        if _is_valid(candidate := {**document, "event_types": list(types.values())}):
            document = candidate
        else:
            place = f"event_types.{spec['key']}"
            kept = [*(other for other in kept if not other.startswith(f"{place}.")), place]
    return Merge(document, kept)


def _merged(place: str, base: Any, ours: Any, theirs: Any, kept: list[str]) -> Any:
    if theirs in (base, ours):
        return ours
    if ours == base:
        return theirs
    if place.endswith(_LISTS_OF_CASES) and all(isinstance(side, list) for side in (base, ours, theirs)):
        still_wanted = [case for case in ours if case in theirs or case not in base]
        return still_wanted + [case for case in theirs if case not in base and case not in ours]
    before, own, new = by_name(base), by_name(ours), by_name(theirs)
    if before is None or own is None or new is None:
        kept.append(place)
        return ours
    parts: Document = {}
    for name in {**own, **new}:
        was, staffs, starters = (side.get(name, _ABSENT) for side in (before, own, new))
        if (part := _merged(f"{place}.{name}".lstrip("."), was, staffs, starters, kept)) is not _ABSENT:
            parts[name] = part
    return list(parts.values()) if isinstance(ours, list) else parts


def _is_valid(document: Document) -> bool:
    try:
        parse_taxonomy(document)
    except BadInput:
        return False
    return True
