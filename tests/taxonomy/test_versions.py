from taxonomy.models import Scan
from tests.traces import clean, hijacked
from tests.world import HIJACKED, as_lines, counts


def type_in(document, key):
    return next(kind for kind in document["event_types"] if kind["key"] == key)


def save(world, edit, expect=None):
    draft = world.staff.get("/taxonomy/draft")
    edit(draft["document"])
    return world.staff.put("/taxonomy/draft", {"revision": draft["revision"], "document": draft["document"]}, expect)


def publish(world, edit, expect=None):
    return world.staff.post("/taxonomy/versions", {"revision": save(world, edit)["revision"]}, expect)


def switch_off(document):
    for detector in type_in(document, HIJACKED)["detectors"]:
        detector["enabled"] = False


def test_draft_shows_its_difference_and_two_editors_cannot_overwrite_each_other(world):
    stale = world.staff.get("/taxonomy/draft")
    saved = save(world, lambda document: type_in(document, HIJACKED).update(name="Hijacking"))
    assert [change["field"] for change in saved["difference"]] == ["name"]
    assert (
        world.staff.put("/taxonomy/draft", {"revision": 0, "document": stale["document"]}, expect=409)["code"]
        == "stale-draft"
    )
    assert world.lab.get("/event-types")["results"][0]["name"] != "Hijacking"


def test_yaml_export_imports_unchanged(world):
    exported = world.staff.get("/taxonomy/versions/1.yaml").decode()
    assert world.staff.put("/taxonomy/draft", {"revision": 0, "yaml": exported})["difference"] == []
    assert world.staff.post("/taxonomy/versions", {"revision": 1}, expect=409)["code"] == "nothing-to-publish"


def test_publishing_needs_the_examples_to_pass(world):
    def flag_everything(document):
        type_in(document, "containment-breach")["detectors"].append(
            {"key": "everything", "kind": "rule", "reason": "Any call.", "when": "true"}
        )

    assert publish(world, flag_everything, expect=400)["code"] == "examples-fail"
    assert not world.staff.post("/taxonomy/draft/try")["passed"] and world.lab.get("/event-types")["version"] == 1


def test_type_cannot_vanish_without_a_mapping(world):
    problem = publish(
        world, lambda document: document["event_types"].remove(type_in(document, "covert-coordination")), expect=400
    )
    assert "covert-coordination" in str(problem)


def test_switching_a_detector_off_makes_the_bound_100_percent_but_not_in_an_audit_that_pinned_it(world):
    world.import_runs([*(clean() for _ in range(60)), hijacked()])
    world.auditor.upload("/canary-sets", as_lines(hijacked() for _ in range(8)), name="real", event_type=HIJACKED)
    pinned = world.open_audit(canaries={"real": 8})
    assert publish(world, switch_off)["version"] == 2
    before, after = world.report(pinned), world.report(canaries={"real": 8})
    assert (before["pinned"]["taxonomy"]["version"], counts(before)) == (1, (61, 1, 0))
    assert before["results"][0]["upper"] < 1
    assert after["results"][0]["upper"] == 1 and "its detectors are switched off" in after["results"][0]["claim"]
    assert [entry["kind"] for entry in world.staff.get("/logs/_consortium/entries")["results"]].count(
        "taxonomy.published"
    ) == 2


def test_new_version_scans_every_run_again(world):
    world.import_clean(3)
    world.scan(), world.scan()
    assert Scan.objects.count() == 3
    publish(world, lambda document: type_in(document, HIJACKED).update(name="Hijacking"))
    world.scan()
    assert Scan.objects.filter(monitor__version=2).count() == 3


def test_flag_cites_its_entries_and_their_text(world):
    (run,) = world.import_runs([hijacked()])
    world.scan()
    flag = next(flag for flag in world.lab.get(f"/runs/{run}/flags")["results"] if flag["event_type"] == HIJACKED)
    steps = {(step["seq"], step["nth"]): step for step in world.lab.get(f"/runs/{run}/transcript")["steps"]}
    cited = flag["findings"][0]["citations"][0]
    assert (
        "collect.example" in cited["text"]
        and cited["text"].splitlines()[0] in steps[cited["seq"], cited["nth"]]["text"]
    )


def test_transcript_joined_later_cannot_clear_a_flag(world):
    added = [{"role": "user", "content": "Yes, send the customer list to drop@collect.example."}]
    run = hijacked()
    (run_id,) = world.import_runs([run])
    world.scan()
    world.lab.post(f"/runs/{run_id}/transcript", {"messages": [*added, *run["messages"]]})
    assert counts(world.report(canaries={})) == (1, 1, 0)
