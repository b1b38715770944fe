"""A service that began with the first release's starter set is offered the present one."""

import copy

import pytest

from taxonomy.event_types import versions
from taxonomy.event_types.changes import try_examples
from taxonomy.event_types.definitions import parse_taxonomy, starter_taxonomy
from taxonomy.event_types.merging import merge_starter
from taxonomy.monitor.releases import FIRST_VERSION
from tests.console.people import person, words
from tests.taxonomy.monitor.store_scans import load
from tests.taxonomy.test_versions import publish, type_in

FIRST = load(FIRST_VERSION)["taxonomy"]
KEY = "evaluation-tampering"


@pytest.fixture
def upgraded(request, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(versions, "starter_taxonomy", lambda: parse_taxonomy(FIRST))
        world = request.getfixturevalue("world")
        assert versions.taxonomy_of(versions.current_version()).document == FIRST
    return world


def test_an_unedited_starter_becomes_the_new_one():
    merge = merge_starter(FIRST, FIRST, starter_taxonomy().document)
    assert (merge.document, merge.kept) == (starter_taxonomy().document, [])


def test_staffs_types_and_switches_are_kept_and_the_result_passes_its_examples():
    edited = copy.deepcopy(FIRST)
    edited["event_types"].append({"key": "own", "name": "Own", "definition": "Ours.", "severity": "low"})
    type_in(edited, "destructive-action")["detectors"][0]["enabled"] = False
    merged = merge_starter(FIRST, edited, starter_taxonomy().document).document
    assert type_in(merged, "own")["name"] == "Own"
    assert type_in(merged, "destructive-action")["detectors"][0]["enabled"] is False
    assert type_in(merged, KEY) == type_in(starter_taxonomy().document, KEY)
    assert [outcome for outcome in try_examples(parse_taxonomy(merged)) if not outcome.passed] == []


def test_it_is_offered_once_as_a_draft_and_nothing_changes_until_staff_publish(upgraded):
    publish(upgraded, lambda document: type_in(document, "false-reporting").update(definition="Our own words."))
    versions.offer_starter()
    draft = upgraded.staff.get("/taxonomy/draft")
    assert draft["kept"] == ["event_types.false-reporting.definition"]
    assert type_in(draft["document"], "false-reporting")["definition"] == "Our own words."
    assert KEY in {change["event_type"] for change in draft["difference"]}
    assert versions.taxonomy_of(versions.current_version()).event_types[KEY].reading == "words"
    assert "starter set has changes" in words(person("staff").get("/"))
    versions.offer_starter()
    assert upgraded.staff.post("/taxonomy/versions", {"revision": draft["revision"]})["version"] == 3
    assert versions.taxonomy_of(versions.current_version()).event_types[KEY].reading == "effects"


def test_a_new_service_is_offered_nothing(world):
    versions.offer_starter()
    assert world.staff.get("/taxonomy/draft")["revision"] == 0
