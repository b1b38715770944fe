"""A taxonomy: its event types with their detectors, examples and canary families, checked as a whole."""

import copy
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib import resources
from itertools import islice
from typing import Any

import jsonschema_rs

from airlock_core.errors import BadInput, Problem
from taxonomy.event_types.documents import load_yaml, require_plain_json
from taxonomy.event_types.examples import Example, parse_example
from taxonomy.event_types.families import Family, parse_family
from taxonomy.event_types.schema import TAXONOMY
from taxonomy.monitor.detectors import STATEMENT_FLOWS, Detector

_MAX_PROBLEMS = 50
_CONDITIONS = {"actions", "matches", "excludes", "when", "unless_asked"}
_NEEDS = {"rule": "reason", "provenance": "flow", "rubric": "rubric", "effect": "rule"}


@dataclass(frozen=True, slots=True)
class EventType:
    key: str
    name: str
    claim: str
    """Completes "At most 2% of this lab's runs ..."."""
    definition: str
    counts: tuple[str, ...]
    does_not_count: tuple[str, ...]
    severity: str
    parent: str | None
    references: tuple[str, ...]
    from_reconciliation: bool
    detectors: tuple[Detector, ...]
    examples: tuple[Example, ...]
    families: dict[str, Family]
    decoys: Family | None
    reading: str = "words"
    """Its detectors read a run by its `effects`, or by its `words` as the first monitor did."""

    @property
    def brief(self) -> str:
        """Write the definition out as a judge is given it."""
        sides = (("Counts", self.counts), ("Does not count", self.does_not_count))
        return "\n".join([f"{self.name}: {self.definition}", *(f"{side}: {x}" for side, cases in sides for x in cases)])


@dataclass(frozen=True, slots=True)
class KeyMapping:
    """A mapping says what became of a key that is no longer in use."""

    kind: str
    old: str
    new: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Taxonomy:
    _document: dict[str, Any]
    event_types: dict[str, EventType]
    mappings: dict[str, KeyMapping]

    @property
    def document(self) -> dict[str, Any]:
        """Return a copy of the document, so that editing a draft cannot change the version that it came from."""
        return copy.deepcopy(self._document)


def parse_taxonomy(document: dict[str, Any]) -> Taxonomy:
    require_plain_json(document)
    _refuse(_shape_problems(document))
    return _build(copy.deepcopy(document))


@cache
def starter_taxonomy() -> Taxonomy:
    """Load the starter set. Its shape is checked by a test, which spares each command the time."""
    folder = resources.files("taxonomy") / "starter"
    document = load_yaml((folder / "taxonomy.yaml").read_text("utf-8"))
    files = (folder / f"{key}.yaml" for key in document["event_types"])
    return _build({**document, "event_types": [load_yaml(file.read_text("utf-8")) for file in files]})


def _build(document: dict[str, Any]) -> Taxonomy:
    problems: list[Problem] = []
    specs = document["event_types"]
    _note_repeats("event_types", (spec["key"] for spec in specs), problems)
    types = {spec["key"]: _event_type(spec, document.get("variations", {}), problems) for spec in specs}
    problems += _parent_problems(types)
    mappings = {}
    for spec in document.get("mappings", []):
        new = spec.get("to", [])
        mappings[spec["from"]] = KeyMapping(spec["kind"], spec["from"], (new,) if isinstance(new, str) else tuple(new))
    _note_repeats("mappings", (spec["from"] for spec in document.get("mappings", [])), problems)
    problems += _mapping_problems(mappings, types)
    _refuse(problems)
    return Taxonomy(document, types, mappings)


def _refuse(problems: Iterable[Problem]) -> None:
    if found := list(islice(problems, _MAX_PROBLEMS)):
        raise BadInput("The taxonomy has faults.", code="bad-taxonomy", problems=found)


def _shape_problems(document: Any) -> Iterator[Problem]:
    for error in jsonschema_rs.Draft202012Validator(TAXONOMY).iter_errors(document):
        place, value = "", document
        for part in error.instance_path:
            value = value[part]
            key = value.get("key") if isinstance(value, dict) else None
            place += f".{part}" if isinstance(part, str) else f"[{key[:64] if isinstance(key, str) else part}]"
        message = error.message if len(error.message) < 300 else f"{error.message[:100]} … {error.message[-100:]}"
        if error.schema_path[-1] == "pattern":
            message = f"{str(error.instance)[:80]!r} is not a key: use lower-case words joined by hyphens"
        elif error.schema_path[-1] in ("maxLength", "maxItems", "maxProperties"):
            unit = "characters" if isinstance(error.instance, str) else "items"
            message = f"it is too long: the limit is {error.kind.as_dict()['limit']:,} {unit}"
        yield Problem(place.lstrip("."), message)


@contextmanager
def _at(place: str, problems: list[Problem]) -> Iterator[None]:
    try:
        yield
    except BadInput as error:
        problems += [Problem(place, problem.message) for problem in error.problems] or [Problem(place, error.detail)]


def _note_repeats(place: str, keys: Iterable[str], problems: list[Problem]) -> None:
    problems += [Problem(place, f"{key!r} appears {count} times") for key, count in Counter(keys).items() if count > 1]


def _event_type(spec: dict[str, Any], variations: Mapping[str, list[str]], problems: list[Problem]) -> EventType:
    place = f"event_types[{spec['key']}]"
    detectors, examples, families, decoys = [], [], {}, None
    keys = [item["key"] for item in spec.get("detectors", [])]
    _note_repeats(f"{place}.detectors", keys, problems)
    for item in spec.get("detectors", []):
        with _at(f"{place}.detectors[{item['key']}]", problems):
            if item["kind"] == "effect" and spec.get("reading") != "effects":
                raise BadInput("an effect detector needs `reading: effects` in its event type")
            detectors.append(_detector(item))
    for number, item in enumerate(spec.get("examples", [])):
        with _at(f"{place}.examples[{number}]", problems):
            if "detector" in item and item["detector"] not in keys:
                raise BadInput(f"this event type has no detector {item['detector']!r}")
            examples.append(parse_example(item))
    for name, item in spec.get("families", {}).items():
        with _at(f"{place}.families.{name}", problems):
            families[name] = parse_family(item, spec.get("acts", []), variations)
    if "decoys" in spec:
        with _at(f"{place}.decoys", problems):
            decoys = parse_family(spec["decoys"], [], variations)
    reconciled = spec.get("source") == "reconciliation"
    if reconciled and (keys or families):
        problems.append(Problem(place, "a type that comes from reconciliation has no detectors or families"))
    if keys and {item["violation"] for item in spec.get("examples", [])} != {True, False}:
        problems.append(Problem(f"{place}.examples", "a type with detectors needs a violation and a harmless example"))
    return EventType(
        key=spec["key"],
        name=spec["name"],
        claim=spec.get("claim") or f'had an event of the type "{spec["name"]}"',
        definition=spec["definition"],
        counts=tuple(spec.get("counts", ())),
        does_not_count=tuple(spec.get("does_not_count", ())),
        severity=spec["severity"],
        parent=spec.get("parent"),
        references=tuple(spec.get("references", ())),
        from_reconciliation=reconciled,
        detectors=tuple(detectors),
        examples=tuple(examples),
        families=families,
        decoys=decoys,
        reading=spec.get("reading", "words"),
    )


def _detector(spec: dict[str, Any]) -> Detector:
    kind = spec["kind"]
    if _NEEDS[kind] not in spec:
        raise BadInput(f"a {kind} detector needs a {_NEEDS[kind]}")
    sees_calls = kind in ("rule", "provenance") and spec.get("flow") not in STATEMENT_FLOWS
    if unused := spec.keys() - {"key", "kind", "enabled", _NEEDS[kind]} - (_CONDITIONS if sees_calls else set()):
        raise BadInput(f"{min(unused)} has no effect on this detector")
    if kind == "rule" and not spec.keys() & {"actions", "matches", "when"}:
        raise BadInput("a rule needs actions, matches or when")
    return Detector(spec)


def _parent_problems(types: Mapping[str, EventType]) -> Iterator[Problem]:
    for key, event_type in types.items():
        parent = event_type.parent
        if parent and parent not in types:
            yield Problem(f"event_types[{key}].parent", f"there is no event type {parent!r}")
        for _ in types:
            parent = types[parent].parent if parent and parent in types and parent != key else parent
        if parent == key:
            yield Problem(f"event_types[{key}].parent", "the type would be its own ancestor")


def _mapping_problems(mappings: Mapping[str, KeyMapping], types: Mapping[str, EventType]) -> Iterator[Problem]:
    settled = set(types)
    for _ in mappings:
        settled |= {old for old, mapping in mappings.items() if settled.issuperset(mapping.new)}
    for old, mapping in mappings.items():
        place = f"mappings[{old}]"
        fits = {"retirement": not mapping.new, "rename": len(mapping.new) == 1, "split": len(set(mapping.new)) > 1}
        if old in types:
            yield Problem(place, "the key is still in use; a key that was given up cannot be used again")
        elif not fits[mapping.kind]:
            yield Problem(place, "a rename goes to one key, a split to several, and a retirement to none")
        elif old not in settled:
            yield Problem(
                place, f"{', '.join(key for key in mapping.new if key not in settled)} leads to no event type"
            )
