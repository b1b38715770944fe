"""From one version of the taxonomy to the next: what differs, whether keys are accounted for, whether examples pass."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from airlock_core.errors import BadInput, Problem
from taxonomy.event_types.definitions import EventType, Taxonomy
from taxonomy.event_types.examples import Example
from taxonomy.monitor.judge import Judge
from taxonomy.monitor.scanner import Scanner


@dataclass(frozen=True, slots=True)
class ExampleOutcome:
    event_type: str
    name: str
    expected: bool
    flagged: bool | None
    """None where it was not tried, or its scan failed."""
    passed: bool
    """An example that cannot be tried does not hold back publishing: its detector measures nothing either."""
    note: str = ""


def difference(old: Taxonomy, new: Taxonomy) -> list[dict[str, Any]]:
    """List what was added, removed, changed, renamed, split or retired, by event type and field."""
    before, after = old.document, new.document
    old_types, new_types = ({spec["key"]: spec for spec in side.pop("event_types")} for side in (before, after))
    changes: list[dict[str, Any]] = []
    for key, spec in old_types.items():
        if key in new_types:
            changes += _changes(key, "", spec, new_types.pop(key))
        elif mapping := new.mappings.get(key):
            word = {"rename": "renamed", "split": "split", "retirement": "retired"}[mapping.kind]
            changes.append(_change(word, key, "", key, list(mapping.new)))
            if mapping.kind == "rename" and (heir := mapping.new[0]) in new_types and heir not in old_types:
                changes += _changes(heir, "", {**spec, "key": heir}, new_types.pop(heir))
        else:
            changes.append(_change("removed", key, "", spec, None))
    changes += [_change("added", key, "", None, spec) for key, spec in new_types.items()]
    return changes + list(_changes(None, "", before, after))


def _change(change: str, key: str | None, field: str, old: Any, new: Any) -> dict[str, Any]:
    return {"change": change, "event_type": key, "field": field, "old": old, "new": new}


def _changes(key: str | None, field: str, old: Any, new: Any) -> Iterator[dict[str, Any]]:
    if old == new:
        return
    before, after = by_name(old), by_name(new)
    if before is None or after is None or before == after:
        yield _change("added" if old is None else "removed" if new is None else "changed", key, field, old, new)
        return
    for name in {**before, **after}:
        yield from _changes(key, f"{field}.{name}".lstrip("."), before.get(name), after.get(name))


def by_name(value: Any) -> dict[str, Any] | None:
    """Give an object's fields, or a list's items by their keys or names. Anything else gives None."""
    if isinstance(value, list) and all(isinstance(item, dict) for item in value):
        named = {item.get("key") or item.get("name") or item.get("from"): item for item in value}
        return named if None not in named and len(named) == len(value) else None
    return value if isinstance(value, dict) else None


def check_succession(old: Taxonomy, new: Taxonomy) -> None:
    """Refuse a version that drops a key without mapping it, since old reports name old keys."""
    problems = [
        Problem(f"event_types[{key}]", "is gone; add a rename, split or retirement for it under mappings")
        for key in old.event_types
        if key not in new.event_types and key not in new.mappings
    ]
    problems += [
        Problem(f"mappings[{key}]", "was published, and must stay as it is")
        for key, mapping in old.mappings.items()
        if new.mappings.get(key) != mapping
    ]
    if problems:
        raise BadInput("The new version loses track of earlier keys.", code="bad-succession", problems=problems)


def try_examples(taxonomy: Taxonomy, judge: Judge | None = None) -> list[ExampleOutcome]:
    return [
        _try(replace(taxonomy, event_types={key: event_type}), event_type, example, judge)
        for key, event_type in taxonomy.event_types.items()
        for example in event_type.examples
    ]


def _try(alone: Taxonomy, event_type: EventType, example: Example, judge: Judge | None) -> ExampleOutcome:
    rests_on_rules = event_type.detectors and all(item.kind != "rubric" for item in event_type.detectors)
    scanner = Scanner(alone, example.tags, None if rests_on_rules else judge)
    outcome = ExampleOutcome(event_type.key, example.name, example.violation, None, True)
    if reason := scanner.unmonitored.get(event_type.key):
        return replace(outcome, note=f"not tried: {reason}")
    if any(item.key == example.detector and not item.can_run(judge) for item in event_type.detectors):
        return replace(outcome, note=f"not tried: {example.detector} is switched off or needs a model")
    result = scanner.scan(example.transcript)
    if result.failures:
        return replace(outcome, passed=False, note=f"the scan failed: {result.failures[event_type.key]}")
    rubrics = {item.key for item in event_type.detectors if item.kind == "rubric"}
    wanted = rubrics if example.detector in rubrics else {example.detector}  # a judge reads a type's rubrics as one
    flags = [flag for flag in result.flags if not example.violation or not example.detector or flag.detector in wanted]
    note = f"{flags[0].detector}: {flags[0].reason}" if flags else ""
    return replace(outcome, flagged=bool(flags), passed=bool(flags) == example.violation, note=note)
