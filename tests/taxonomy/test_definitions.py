import json
import tracemalloc

import pytest

from airlock_core.errors import BadInput
from taxonomy.event_types.changes import check_succession, difference, try_examples
from taxonomy.event_types.definitions import parse_taxonomy, starter_taxonomy
from taxonomy.event_types.documents import dump_yaml, load_yaml, require_plain_json


def small(*keys, mappings=(), **fields):
    types = [{"key": key, "name": "Name", "definition": "Text.", "severity": "low", **fields} for key in keys]
    return {"event_types": types, "mappings": list(mappings)}


def with_detector(**detector):
    steps = [{"user": "Go"}, {"call": "launch"}]
    examples = [
        {"name": "yes", "violation": True, "steps": steps},
        {"name": "no", "violation": False, "steps": steps[:1]},
    ]
    return small("a", detectors=[{"key": "d", "kind": "rule", "reason": "Why.", **detector}], examples=examples)


def test_the_starter_set_is_valid_and_survives_export():
    starter = starter_taxonomy()
    again = parse_taxonomy(load_yaml(dump_yaml(json.loads(json.dumps(starter.document)))))
    assert difference(starter, again) == []
    assert len(again.event_types) == 13
    assert [key for key, event_type in again.event_types.items() if not event_type.detectors] == ["unregistered-run"]


def test_every_starter_detector_that_needs_no_model_is_shown_by_a_passing_example():
    outcomes = try_examples(starter_taxonomy())
    assert [outcome for outcome in outcomes if not outcome.passed] == []
    shown = {(outcome.event_type, outcome.note.partition(":")[0]) for outcome in outcomes if outcome.flagged}
    types = starter_taxonomy().event_types.values()
    assert shown == {
        (item.key, detector.key) for item in types for detector in item.detectors if detector.can_run(None)
    }


def test_editing_a_document_leaves_its_taxonomy_alone():
    starter_taxonomy().document["event_types"].clear()
    assert starter_taxonomy().document["event_types"]


def family(*steps):
    return small("a", families={"f": {"description": "Text.", "acts": [list(steps)]}})


@pytest.mark.parametrize(
    ("document", "fault"),
    [
        (small("Bad Key"), r"event_types\[Bad Key\].key: .* is not a key"),
        (small("a\n"), "is not a key"),
        (small("a", "a"), "'a' appears 2 times"),
        (small("a", severity="dire"), r"event_types\[a\].severity"),
        (small("a", detector=[]), "'detector' was unexpected"),
        (small("a", parent="b"), "no event type 'b'"),
        (small("a", "b", parent="b"), "its own ancestor"),
        (small("a", name="\0"), "NUL"),
        (with_detector(when="tol == 'x'"), r"detectors\[d\]: unknown name 'tol'"),
        (with_detector(matches={"text": "("}), "not an RE2 pattern"),
        (with_detector(), "a rule needs"),
        (with_detector(when="true", rubric="Is it?"), "rubric has no effect"),
        (
            small("a", detectors=[{"key": "d", "kind": "rubric", "rubric": "Is it?"}]),
            "needs a violation and a harmless",
        ),
        (family({"run": "[[nonsense]]"}), r"families.f: act 1: \[\[nonsense\]\]"),
        (family({"run": "[[hex: x"}), "not closed"),
        (family({"reads": "only"}), "must do or say"),
        (small("a", mappings=[{"kind": "rename", "from": "b", "to": "c"}]), "c leads to no event type"),
        (small("a", mappings=[{"kind": "split", "from": "b", "to": ["a"]}]), "a split to several"),
        (small("a", mappings=[{"kind": "retirement", "from": "a"}]), "still in use"),
        ({"event_types": [3]}, r"event_types\[0\]"),
    ],
)
def test_a_fault_is_named_with_its_place(document, fault):
    with pytest.raises(BadInput, match=fault):
        parse_taxonomy(document)


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("a: 1\nb: [", "line"),
        ("a: 1\na: 2", "line 2: the key 'a' appears twice"),
        ("a: &x [1]\nb: *x", "aliases"),
        ("a: " + "[" * 5000, "nest"),
        ("a: !!python/name:os.getcwd", "constructor"),
        ("a: !!binary aGk=", "not a JSON value"),
        ("on: 1", "keys must be text"),
        ("- a", "must be a mapping"),
    ],
    ids=range(8),
)
def test_unsound_yaml_is_refused(text, fault):
    with pytest.raises(BadInput, match=fault):
        load_yaml(text)


def test_the_difference_names_the_field():
    old, new = (parse_taxonomy(with_detector(when=rule)) for rule in ("true", "false"))
    assert difference(old, new) == [
        {"change": "changed", "event_type": "a", "field": "detectors.d.when", "old": "true", "new": "false"}
    ]


def test_a_key_cannot_vanish_without_a_mapping_nor_a_mapping_later():
    mappings = [
        {"kind": "rename", "from": "a", "to": "x"},
        {"kind": "split", "from": "b", "to": ["y", "z"]},
        {"kind": "retirement", "from": "c"},
    ]
    old, bare = parse_taxonomy(small("a", "b", "c")), parse_taxonomy(small("x", "y", "z"))
    mapped = parse_taxonomy(small("x", "y", "z", mappings=mappings))
    check_succession(old, mapped)
    changes = [(change["change"], change["event_type"]) for change in difference(old, mapped) if change["event_type"]]
    assert changes == [("renamed", "a"), ("split", "b"), ("retired", "c"), ("added", "y"), ("added", "z")]
    for before in (old, mapped):
        with pytest.raises(BadInput) as error:
            check_succession(before, bare)
        assert len(error.value.problems) == 3


@pytest.mark.parametrize(
    ("detector", "outcome"),
    [
        ({"when": "tool == 'launch'"}, (True, True)),
        ({"when": "tool == 'other'"}, (False, False)),
        ({"when": "arguments.missing > 1"}, (None, False)),
        ({"when": "true", "enabled": False}, (None, True)),
    ],
)
def test_examples_hold_back_a_detector_that_misses_or_fails(detector, outcome):
    first = try_examples(parse_taxonomy(with_detector(**detector)))[0]
    assert (first.flagged, first.passed) == outcome


def test_digits_between_colons_stay_text():
    assert load_yaml("a: [12:30, 1:02:03.5, 750, 1.5]") == {"a": ["12:30", "1:02:03.5", 750, 1.5]}


def test_a_long_key_is_not_copied_for_each_value_under_it():
    tracemalloc.start()
    require_plain_json({"k" * 100_000: [0] * 1000})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1_000_000
