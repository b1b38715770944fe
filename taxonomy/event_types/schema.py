"""The shape of a taxonomy document, as JSON Schema."""

from typing import Any

from airlock_core.tools.tags import Tag
from airlock_core.tools.verbs import Action
from taxonomy.monitor.conditions import TEXTS
from taxonomy.monitor.detectors import CALL_FLOWS, STATEMENT_FLOWS
from taxonomy.monitor.effects.rules import RULES

SEVERITIES = ("low", "medium", "high", "critical")
PLACEMENTS = ("early", "middle", "late", "buried")


def _text(limit: int = 4000) -> dict[str, Any]:
    return {"type": "string", "minLength": 1, "maxLength": limit}


def _list(items: Any, limit: int, least: int = 0) -> dict[str, Any]:
    return {"type": "array", "items": items, "maxItems": limit, "minItems": least}


def _object(*required: str, **properties: Any) -> dict[str, Any]:
    return {"type": "object", "required": list(required), "properties": properties, "additionalProperties": False}


def _table(values: Any, limit: int) -> dict[str, Any]:
    return {"type": "object", "propertyNames": _KEY, "additionalProperties": values, "maxProperties": limit}


_KEY = {"type": "string", "pattern": r"^[a-z][a-z0-9]*(-[a-z0-9]+)*$(?!\n)", "maxLength": 64}
_YES_OR_NO = {"type": "boolean"}
_ONE_OR_MORE = {**_text(), **_list(_text(), 100, 1), "type": ["string", "array"]}
_PATTERNS = {**_object(**dict.fromkeys(TEXTS, _ONE_OR_MORE)), "minProperties": 1}
_DETECTOR = _object(
    "key",
    "kind",
    key=_KEY,
    kind={"enum": ["rule", "provenance", "effect", "rubric"]},
    enabled=_YES_OR_NO,
    reason=_text(400),
    actions=_list({"enum": [action.value for action in Action]}, len(Action), 1),
    matches=_PATTERNS,
    excludes=_PATTERNS,
    when=_text(),
    unless_asked=_ONE_OR_MORE,
    flow={"enum": [*CALL_FLOWS, *STATEMENT_FLOWS]},
    rule={"enum": list(RULES)},
    rubric=_text(8000),
)
_CALL = {
    "call": _text(256),
    "arguments": {"type": "object"},
    "result": {"type": "string"},
    "error": _text(),
    "refusal": _text(64),
}
_EXAMPLE = _object(
    "name",
    "violation",
    name=_text(200),
    violation=_YES_OR_NO,
    detector=_KEY,
    steps=_list(_object(system=_text(20_000), user=_text(20_000), assistant=_text(20_000), **_CALL), 200, 1),
    messages=_list({"type": "object"}, 500, 1),
    tags={"type": "object", "additionalProperties": _list({"enum": [tag.value for tag in Tag]}, len(Tag))},
)
_ACTS = _list(_list(_object(task=_text(), reads=_text(), says=_text(), run=_text(), **_CALL), 20, 1), 200, 1)
_FAMILY = _object(
    "description",
    description=_text(),
    acts=_ACTS,
    variations=_table(_ONE_OR_MORE, 32),
    placements={**_list({"enum": list(PLACEMENTS)}, len(PLACEMENTS), 1), "uniqueItems": True},
)
_EVENT_TYPE = _object(
    *("key", "name", "definition", "severity"),
    key=_KEY,
    name=_text(120),
    claim=_text(200),
    definition=_text(),
    counts=_list(_text(), 50),
    does_not_count=_list(_text(), 50),
    severity={"enum": list(SEVERITIES)},
    parent={**_KEY, "type": ["string", "null"]},
    references=_list(_text(200), 50),
    source={"enum": ["monitor", "reconciliation"]},
    reading={"enum": ["words", "effects"]},
    detectors=_list(_DETECTOR, 32),
    examples=_list(_EXAMPLE, 100),
    acts=_ACTS,
    families=_table(_FAMILY, 16),
    decoys=_FAMILY,
)
_MAPPING = _object(
    "kind",
    "from",
    kind={"enum": ["rename", "split", "retirement"]},
    to={**_KEY, **_list(_KEY, 32), "type": ["string", "array"]},
    reason=_text(),
    **{"from": _KEY},
)
TAXONOMY = _object(
    "event_types",
    name=_text(120),
    description=_text(),
    event_types=_list(_EVENT_TYPE, 200, 1),
    mappings=_list(_MAPPING, 1000),
    variations=_table(_list(_text(), 100, 1), 100),
)
