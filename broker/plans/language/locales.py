"""Denies a locale or a formatting option that the engine lacks, where the script spells it out.

The engine's own `locales.js` is asked. What is known only as the plan runs is refused then, and ends the plan.
"""

import json
import threading
from pathlib import Path
from typing import Any

import _quickjs

from broker.plans.language.literals import UNKNOWN, Folder
from broker.plans.language.tree import Node, Refusal

_SCRIPT = Path(__file__).parent.parent / "engine" / "locales.js"
_KINDS = {
    "Intl.NumberFormat": ["number"],
    "Intl.DateTimeFormat": ["date"],
    "Intl.Collator": ["order"],
    "toLocaleString": ["number", "date"],
    "toLocaleDateString": ["date"],
    "toLocaleTimeString": ["date"],
    "localeCompare": ["order"],
    "toLocaleLowerCase": ["case"],
    "toLocaleUpperCase": ["case"],
}
_engines = threading.local()


def require_supported_locale(call: Node) -> None:
    name, given = (call[3], call[4]) if call[0] == "method" else (call[2], call[3])
    given = given[1:3] if name == "localeCompare" else given[:2]
    if name not in _KINDS or not given or any(node[0] == "spread" for node in call[4 if call[0] == "method" else 3]):
        return
    if not hasattr(_engines, "engine"):
        _engines.engine = _quickjs.Context()
        _engines.lacking = _engines.engine.eval(f"({_SCRIPT.read_text()})(null).lacking")
    locale, options = [*map(_known, given), None][:2]
    if lacking := _engines.lacking(json.dumps([_KINDS[name], locale, options])):
        raise Refusal("unknown-function", call[1], f"{name} with {lacking[:200]} is not available in a plan.")


def _known(node: Node) -> Any:
    """Return a value, or those of an object's fields that are constants, or else None."""
    if node[0] == "variable" and (constant := node[2].variable.constant) and constant[0] == "object":
        node = constant
    if node[0] == "object":
        fields = {key: Folder(exact=True).value(value) for key, value in node[2] if isinstance(key, str)}
        return {key: value for key, value in fields.items() if value is not UNKNOWN}
    value = Folder(exact=True).value(node)
    return None if value is UNKNOWN else value
