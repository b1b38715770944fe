"""Finds the rules of a draft policy that cannot do what they seem to, before it is published."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from airlock_core.errors import BadInput, Problem
from airlock_core.tools.rules import Rule, RuleFailed
from airlock_core.tools.tags import ALL_TAGS
from broker.models import Tool
from broker.policy.deciding import NAMES, Policy, Situation
from evidence.runs.tagging import confirmed_tags

_TEXT = r"""(?:'[^'\\]*'|"[^"\\]*")"""
_TRIALS = [Situation("server.tool", tags, {}, {}).values() for tags in (frozenset(), ALL_TAGS)]


def _compared_with(name: str, condition: str) -> list[str]:
    """List the texts that a condition tests a name against, by `==`, `!=` or `in`."""
    name = rf"(?<![\w.'\"]){name}(?![\w.(\[])"
    forms = (
        rf"{name}\s*[=!]=\s*({_TEXT})(?!\s*[+.])",
        rf"({_TEXT})\s*(?:[=!]=|in)\s*{name}",
        rf"{name}\s+in\s*\[([^\]]*)\]",
    )
    found = (match for form in forms for match in re.findall(form, condition))
    return [text[1:-1] for match in found for text in re.findall(_TEXT, match)]


def _faults_of(condition: str) -> Iterator[str]:
    for values in _TRIALS:
        try:
            Rule(condition, NAMES).holds({name: values.get(name, {}) for name in NAMES})
        except RuleFailed as failure:
            if failure.__cause__ is None:  # one that merely lacks an argument here may well have it in a real call
                yield "It gives something other than true or false, so it would deny every call."
                break
    for name, known in (("tags", ALL_TAGS), ("read", {tag for tag in ALL_TAGS if tag.startswith("reads_")})):
        for tag in _compared_with(name, condition):
            if tag not in known:
                yield f"`{name}` never holds {tag!r}. It can hold: {', '.join(sorted(known))}."


def require_workable(document: Mapping[str, Any]) -> None:
    """Refuse a rule that gives no boolean, or that names a tag which does not exist."""
    Policy(document)
    rules = enumerate(document["rules"])
    if problems := [Problem(f"rules.{at}.when", fault) for at, rule in rules for fault in _faults_of(rule["when"])]:
        raise BadInput(f"The policy is not valid. {problems[0]}", code="bad-rule", problems=problems)


def warnings_for(log_id: int, document: Mapping[str, Any]) -> list[str]:
    """Name each tool and server that a rule names and the lab lacks. It may be yet to come, so this is no fault.

    A rule on `local` calls names the agent's own tools, which the broker cannot list.
    """
    registered = Tool.objects.filter(server__log=log_id).values_list("server__name", "name")
    tools = {f"{server}.{tool}" for server, tool in registered} | confirmed_tags(log_id).keys()
    known: dict[str, Collection[str]] = {
        "tool": tools,
        "called": tools,
        "server": {each.partition(".")[0] for each in tools},
    }
    return [
        f"The rule {rule['name']} names {text!r}, which your lab does not have."
        for rule in document["rules"]
        for name, existing in known.items()
        for text in _compared_with(name, rule["when"])
        if text and text not in existing and not re.search(r"(?<!!)\blocal\b", rule["when"])
    ]
