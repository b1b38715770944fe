"""Defines `submit_plan` and `plan_status`, the two MCP tools that every run has."""

import json
import re
from typing import Any

from airlock_core.errors import BadInput
from broker.calls.placing import read
from broker.plans.authoring.advice import RULES
from broker.plans.authoring.declarations import declarations_of
from broker.plans.limits import MAX_INTENT
from broker.plans.search import search_plans
from broker.plans.submission import follow_plan, request_from, submit_plan
from broker.plans.terms import terms_of
from broker.runs.tokens import Identity

_INTENT = {"type": "string", "maxLength": MAX_INTENT, "description": "What the plan is for, in a sentence."}
DEFINITIONS: list[dict[str, Any]] = [
    {
        "name": "submit_plan",
        "description": f"Run several tool calls as one script, judged whole before any of it runs. {RULES} "
        "In a tool's name, write _ for any character that a JavaScript name cannot hold.",
        "inputSchema": {
            "type": "object",
            "properties": {"script": {"type": "string", "description": "The plan."}, "intent": _INTENT},
            "required": ["script"],
            "additionalProperties": False,
        },
    },
    {
        "name": "plan_status",
        "description": "With `id`: a plan's state, and its result once it has run. With `intent`: earlier plans to "
        "reuse. With neither: the TypeScript declarations of the tools that a plan can call.",
        "inputSchema": {
            "type": "object",
            "properties": {"id": {"type": "string", "description": "From submit_plan."}, "intent": _INTENT},
            "additionalProperties": False,
        },
        "annotations": {"readOnlyHint": True},
    },
]
NAMES = frozenset(definition["name"] for definition in DEFINITIONS)


def declarations_for(identity: Identity) -> dict[str, Any]:
    return {"rules": RULES, "declarations": declarations_of(terms_of(identity.log_id, identity.run).toolbox)}


def plans_for(identity: Identity, intent: str) -> dict[str, Any]:
    usable = {tool.name for tool in terms_of(identity.log_id, identity.run).toolbox.by_name.values()}
    return {"results": search_plans(identity.log_id, intent, usable), "next": None}


async def call_plan_tool(identity: Identity, name: str, arguments: dict[str, Any], wait: float) -> dict[str, Any]:
    if name == "submit_plan":
        answer = await submit_plan(request_from(identity, arguments), wait=wait)
    elif arguments.keys() - {"id", "intent"} or not all(isinstance(value, str) for value in arguments.values()):
        raise BadInput("plan_status takes `id` or `intent`, as text.")
    elif "id" in arguments:
        if not re.fullmatch(r"[0-9a-f-]{36}", arguments["id"]):
            raise BadInput("`id` is the id that submit_plan gave.")
        answer = await follow_plan(identity, arguments["id"], wait=wait)
    else:
        answer = await read(
            lambda: plans_for(identity, arguments["intent"]) if arguments else declarations_for(identity)
        )
    if answer.get("state") == "held":
        answer["next"] = "None of it has run. A person must approve it: ask plan_status later."
    failed = answer.get("state", "done") not in ("done", "running")
    return {"content": [{"type": "text", "text": json.dumps(answer)}], "structuredContent": answer, "isError": failed}
