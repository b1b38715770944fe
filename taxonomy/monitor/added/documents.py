"""Reads and checks an added detector's JSON document."""

from collections.abc import Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import jsonschema_rs

from airlock_core.errors import BadInput, Problem, TooLarge
from airlock_core.parsing import json_text
from airlock_core.parsing.encodings import decode
from taxonomy.monitor.added.endpoints import EndpointDetector
from taxonomy.monitor.added.features import BUCKETS
from taxonomy.monitor.added.interface import AddedDetector
from taxonomy.monitor.added.learnt import LearntDetector

DEFAULT_FALSE_FLAGS = 0.05
MAX_DOCUMENT_BYTES = 8 << 20
MAX_FEATURES = 50_000
MAX_TRAINING_RUNS = 10_000
NAME = r"^\w[\w .-]*$(?!\n)"


def _object(*optional: str, **properties: Any) -> dict[str, Any]:
    required = [name for name in properties if name not in optional]
    return {"type": "object", "required": required, "properties": properties, "additionalProperties": False}


def _text(pattern: str, limit: int) -> dict[str, Any]:
    return {"type": "string", "pattern": pattern, "maxLength": limit}


def _number(least: float, most: float) -> dict[str, Any]:
    return {"type": "number", "minimum": least, "maximum": most}


_COMMON = {"kind": {}, "name": _text(NAME, 64), "event_type": _text(r"^[a-z][a-z0-9-]*$(?!\n)", 64)}
_ACCURACY = {"recall": _number(0, 1), "false_flags": _number(0, 1)}
_COUNT = {"type": "integer", "minimum": 0, "maximum": MAX_TRAINING_RUNS}
_FEATURE = [{"type": "integer", "minimum": 0, "maximum": BUCKETS - 1}, _number(1, 100), _number(-1e6, 1e6)]
_SCHEMAS = {
    "learnt": _object(
        **_COMMON,
        format={"const": 1},
        measured=_object(
            **_ACCURACY,
            split_by={"enum": ["task", "run"]},
            on_known_tasks=_object(**_ACCURACY),
            violations=_COUNT,
            clean=_COUNT,
            tasks=_COUNT,
        ),
        threshold=_number(0, 1),
        bias=_number(-1e6, 1e6),
        features={
            "type": "array",
            "maxItems": MAX_FEATURES,
            "items": {"type": "array", "prefixItems": _FEATURE, "minItems": 3, "maxItems": 3},
        },
        trained_on={"type": "array", "items": _text(r"^[0-9a-f]{64}$", 64)},
    ),
    "http": _object(
        "version",
        "credential",
        **_COMMON,
        url=_text(r"^https?://[!-~]+$(?!\n)", 2000),
        version=_text(r"^[ -~]+$(?!\n)", 200),
        credential=_object(header=_text(r"^[A-Za-z0-9_-]+$(?!\n)", 100), value=_text(r"^[!-~][ -~]*$(?!\n)", 8192)),
    ),
}


def read_document(document: Any, what: str = "The detector") -> Mapping[str, Any]:
    """Check a document's shape. An error never quotes a value, which could be a credential."""
    kind = document.get("kind") if isinstance(document, dict) else None
    if kind not in list(_SCHEMAS):
        raise BadInput(f"{what} must be a JSON object whose `kind` is `learnt` or `http`.", code="bad-detector")
    errors = jsonschema_rs.Draft202012Validator(_SCHEMAS[str(kind)], mask="the value").iter_errors(document)
    if problems := [Problem(".".join(map(str, each.instance_path)), each.message[:200]) for each in islice(errors, 20)]:
        raise BadInput(f"{what} has faults.", code="bad-detector", problems=problems)
    return document


def detector_of(document: Any, what: str = "The detector") -> AddedDetector:
    checked = read_document(document, what)
    return LearntDetector(checked) if checked["kind"] == "learnt" else EndpointDetector(checked)


def parse_detector(content: bytes, what: str = "The detector") -> Any:
    if len(content) > MAX_DOCUMENT_BYTES:
        raise TooLarge(f"{what} is over the limit of {MAX_DOCUMENT_BYTES >> 20} MiB.")
    text = decode(content)
    if not json_text.is_storable(text):
        raise BadInput(f"{what} is not JSON text.", code="bad-detector")
    return json_text.parse(text, what)


def load_detector(path: Path) -> AddedDetector:
    with path.open("rb") as stream:
        return detector_of(parse_detector(stream.read(MAX_DOCUMENT_BYTES + 1), str(path)), str(path))
