"""Reads and writes JSON as agents and tools really send it: with lone surrogates, NaN and very large integers, and
within limits.
"""

import json
import math
import re
from typing import Any

from airlock_core.errors import BadInput

MAX_DEPTH = 100

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def parse(text: bytes | str, what: str = "The body") -> Any:
    too_deep = BadInput(f"{what} is nested more than {MAX_DEPTH} levels deep.", code="too-deep")
    try:
        value = json.loads(text)
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        raise BadInput(f"{what} is not JSON: {error}", code="bad-json") from None
    if is_too_deep(value):
        raise too_deep
    return value


def is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        containers = [item for item in level if isinstance(item, dict | list)]
        if not containers:
            return False
        level = [child for item in containers for child in (item.values() if isinstance(item, dict) else item)]
    return True


def dump_strict(value: Any) -> bytes:
    """Write JSON that any parser reads: a number that JSON has no word for becomes text."""
    try:
        return json.dumps(value, allow_nan=False, default=str).encode()
    except ValueError:
        return json.dumps(_finite(value), default=str).encode()


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return json.dumps(value) if isinstance(value, float) and not math.isfinite(value) else value


def is_storable(text: str) -> bool:
    """Tell whether a text can stand in a header or a database column. Anything else belongs in a payload."""
    return not _UNSTORABLE.search(text)


def storable(text: str, limit: int | None = None) -> str:
    return _UNSTORABLE.sub("\ufffd", text[:limit])
