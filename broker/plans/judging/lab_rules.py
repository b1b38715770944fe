"""Applies the lab's own policy to a call whose arguments may not be known yet."""

import functools
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import cel

from broker.plans.judging.verdicts import Reason
from broker.plans.language.literals import UNKNOWN, Folder
from broker.plans.language.tree import Node
from broker.policy.deciding import Effect, Policy

_ARGUMENT = re.compile(r"\barguments\b(?:\.(\w+)\b(?!\s*\())?")


@functools.lru_cache(1024)
def _compiled(source: str) -> tuple[Any, frozenset[str], frozenset[str]]:
    """Return the program, the words in it, and the arguments that it reads: "" stands for all of them."""
    return cel.compile(source), frozenset(re.findall(r"\w+", source)), frozenset(_ARGUMENT.findall(source))


def _known(given: Node, wanted: frozenset[str]) -> Any:
    folder = Folder(exact=True)
    if "" in wanted or given[0] != "object" or not all(isinstance(key, str) for key, _ in given[2]):
        return folder.value(given)
    return folder.value(("object", given[1], [entry for entry in given[2] if entry[0] in wanted]))


def _matches(source: str, values: Mapping[str, Any], known: Callable[[frozenset[str]], Any]) -> bool | None:
    """Tell whether a rule matches, or return None if that cannot be told.

    Unknown arguments are left undefined, so a rule that needs them fails.
    """
    if source == "true":
        return True
    _, words, wanted = _compiled(source)
    names = {name: value for name, value in values.items() if name in words and name != "arguments"}
    if not wanted and names.keys() <= {"tags", "read"}:
        return _answer_on_tags(source, tuple(values["tags"]), tuple(values["read"]))
    if wanted and (arguments := known(wanted)) is not UNKNOWN:
        names["arguments"] = arguments
    return _answer(source, names)


@functools.lru_cache(4096)
def _answer_on_tags(source: str, tags: tuple[str, ...], read: tuple[str, ...]) -> bool | None:
    """Evaluate a rule on tags alone, and cache the answer.

    Most rules look only at tags, of which there are few combinations.
    """
    return _answer(source, {"tags": list(tags), "read": list(read)})


def _answer(source: str, names: dict[str, Any]) -> bool | None:
    try:
        answer = _compiled(source)[0].execute(names)
    except Exception:
        return None
    return answer if isinstance(answer, bool) else None


def objections(policy: Policy, call: Node, least: Mapping[str, Any], most: Mapping[str, Any]) -> Iterator[Reason]:
    """Yield the policy's objections to a call.

    `least` and `most` are the rule's values if none, or all, of the plan's other calls came first.

    A doubtful hold holds, since it is waived later. A doubtful denial is left to the call itself, where it applies.
    """
    line, tool, permitted = call[1], least["tool"], False
    worked_out: dict[frozenset[str], Any] = {}

    def known(wanted: frozenset[str]) -> Any:
        if wanted not in worked_out:
            worked_out[wanted] = _known(call[3], wanted)
        return worked_out[wanted]

    for rule in policy.document["rules"]:
        name, effect, source = rule["name"], rule["effect"], rule["when"]
        answers = {_matches(source, least, known)}
        if "called" in source:
            answers.add(_matches(source, most, known))
            named = [other for other in most["called"] if other in source]
            answers |= {_matches(source, {**least, "called": [*least["called"], other]}, known) for other in named}
        if effect == Effect.DENY:
            if answers == {True}:
                yield Reason(Effect.DENY, "policy-denied", line, f"The policy's rule {name} forbids {tool} here.")
        elif answers != {False}:
            permitted = True
            if effect == Effect.HOLD:
                how = "holds" if answers == {True} else "may hold, depending on what is only known as it runs,"
                yield Reason(Effect.HOLD, "policy-held", line, f"The policy's rule {name} {how} this call of {tool}.")
    if not permitted and not any("read" in _compiled(rule["when"])[1] for rule in _allowing(policy)):
        yield Reason(Effect.DENY, "policy-denied", line, f"No rule of the policy allows {tool}.")


def _allowing(policy: Policy) -> list[Mapping[str, Any]]:
    return [rule for rule in policy.document["rules"] if rule["effect"] == Effect.ALLOW]
