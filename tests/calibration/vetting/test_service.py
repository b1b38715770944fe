import json

import pytest

from tests.calibration.vetting.findings import BROAD, read_only
from tests.console.people import person, words


@pytest.fixture
def verdict(folder):
    return read_only(folder({"SKILL.md": BROAD})).model_dump(mode="json")


def test_a_policy_can_require_a_verdict(world, verdict):
    world.add_tools(notes=[])
    required = {"name": "unvetted", "effect": "deny", "when": "!(vetted in ['allow', 'allow-with-conditions'])"}
    world.lab.put(
        "/policy", {"mode": "enforce", "rules": [{"name": "all", "effect": "allow", "when": "true"}, required]}
    )
    run = world.start_run()
    assert world.call(run, "office.notes").state == "denied"
    entry = world.lab.post("/verdicts", {"verdict": verdict}, expect=201)["entry"]
    world.lab.send("PATCH", "/tool-servers/office", {"verdict": entry})
    assert world.call(run, "office.notes").state == "done"
    [listed] = world.lab.get("/verdicts")["results"]
    assert (listed["entry"], listed["name"], listed["digest"]) == (entry, "nimbus", verdict["specimen"]["digest"])


def test_a_verdict_must_follow_from_its_own_evidence(world, verdict):
    faults = {
        "give the risk medium": {"risk": "low", "decision": "allow"},
        "gives the decision": {"decision": "allow"},
        "counterpoint": {"counterpoint": " "},
        "another specimen": {"specimen": {**verdict["specimen"], "digest": "sha256:" + "0" * 64}},
    }
    for said, change in faults.items():
        assert said in str(world.lab.post("/verdicts", {"verdict": {**verdict, **change}}, expect=400))
    assert world.lab.get("/verdicts")["results"] == []


def test_the_console_shows_a_verdicts_text_as_text(world, verdict):
    world.lab.post("/verdicts", {"verdict": {**verdict, "counterpoint": "<i>Fine</i>"}})
    shown = person("acme", "viewer").get("/verdicts")
    assert "whenever someone needs a backend" in words(shown) and "medium risk" in words(shown)
    assert b"&lt;i&gt;Fine" in shown.content


def test_upload_prints_the_entry(service, folder):
    lab = service.admit("lab")
    ran = service.command("vet", folder({"SKILL.md": BROAD}), "--stage=static", "--upload", "--json", party=lab)
    [listed] = lab.get("/verdicts")["results"]
    assert (json.loads(ran.stdout)["entry"], listed["risk"]) == (listed["entry"], "medium")
