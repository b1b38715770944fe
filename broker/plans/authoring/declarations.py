"""Writes a run's tools as TypeScript declarations, for a model to write its plan against."""

import json
import re
from typing import Any

from broker.plans.judging.toolbox import Toolbox, tags_of

_MAX_DEPTH = 6
_SIMPLE = {"string": "string", "integer": "number", "number": "number", "boolean": "boolean", "null": "null"}


def declarations_of(toolbox: Toolbox) -> str:
    servers: dict[str, list[str]] = {}
    for name, tool in sorted(toolbox.by_name.items()):
        server, _, short = name.partition(".")
        tags = ", ".join(sorted(tags_of(tool)))
        about = _comment(f"{tool.description} {f'[{tags}]' if tags else ''}")
        schema = {"type": "object", **tool.input_schema}
        given = f"args{'' if schema.get('required') else '?'}: {_Types(schema).of(schema, 0)}"
        servers.setdefault(server, []).append(f"    {about}{short}({given}): Promise<any>;\n")
    groups = "".join(f"  {server}: {{\n{''.join(tools)}  }};\n" for server, tools in servers.items())
    return f"declare const tools: {{\n{groups}}};\n"


def _comment(text: Any) -> str:
    words = " ".join(text.split())[:1000].replace("*/", "* /") if isinstance(text, str) else ""
    return f"/** {words} */ " if words else ""


class _Types:
    def __init__(self, root: dict[str, Any]) -> None:
        self._root, self._left = root, 2000

    def of(self, schema: Any, depth: int) -> str:
        self._left -= 1
        if not isinstance(schema, dict) or depth > _MAX_DEPTH or self._left < 0:
            return "any"
        if isinstance(reference := schema.get("$ref"), str):
            target: Any = self._root
            for step in reference.split("/")[1:]:
                target = target.get(step) if isinstance(target, dict) else None
            return self.of(target, depth + 1)
        if isinstance(values := [schema["const"]] if "const" in schema else schema.get("enum"), list) and values:
            return self._paid(" | ".join(map(json.dumps, values)))
        kind, choices = schema.get("type"), schema.get("anyOf") or schema.get("oneOf")
        if isinstance(kind, list):
            choices = [{**schema, "type": each} for each in kind[: len(_SIMPLE) + 2]]
        if isinstance(choices, list) and choices and "properties" not in schema:
            return " | ".join(self.of(choice, depth + 1) for choice in choices)
        if kind == "array":
            return f"Array<{self.of(schema.get('items'), depth + 1)}>"
        if isinstance(properties := schema.get("properties"), dict):
            required = schema["required"] if isinstance(schema.get("required"), list) else []
            required = {name for name in required if isinstance(name, str)}
            fields = (self._field(name, part, name in required, depth) for name, part in properties.items())
            return f"{{ {'; '.join(fields)} }}"
        return "Record<string, any>" if kind == "object" else _SIMPLE.get(str(kind), "any")

    def _field(self, name: str, schema: Any, required: bool, depth: int) -> str:
        key = name if re.fullmatch(r"[A-Za-z_$][\w$]*", name) else json.dumps(name)
        about = _comment(schema.get("description")) if isinstance(schema, dict) else ""
        return f"{self._paid(about + key)}{'' if required else '?'}: {self.of(schema, depth + 1)}"

    def _paid(self, text: str) -> str:
        """Charge a text against the budget, and return it.

        References can repeat a long part many times, so length counts too.
        """
        self._left -= len(text) // 100
        return text
