"""Policy, budgets and holds, with the forward left out. `test_calls.py` has it in."""

import pytest

from airlock_core import clock
from airlock_core.api.idempotency import KeyReused
from broker.calls.holds import expire_overdue_holds
from broker.calls.records import close_lost_calls
from broker.models import Call, Grant
from broker.runs.lifecycle import expire_abandoned
from tests.traces import exchange

ALLOW_ALL = {"name": "all", "effect": "allow", "when": "true"}


@pytest.fixture
def run(world):
    world.add_tools(read=["reads_untrusted"], send=["writes_external"], add=[], untagged=None)
    return world.start_run(labels={"use": "test"})


def decided(answer):
    return answer.decision, answer.code, answer.rule


def test_starting_policy_holds_a_write_only_after_untrusted_content(world, run):
    assert decided(world.call(run, "office.send")) == ("allow", "", "own-tools")
    world.call(run, "office.read")
    assert decided(world.call(run, "office.send")) == ("hold", "held", "act-after-untrusted")
    assert world.call(run, "office.add").decision == "allow"


def test_untagged_tool_is_treated_as_having_every_tag(world, run):
    assert [world.call(run, "office.untagged").decision for _ in range(2)] == ["allow", "hold"]
    world.lab.send("PATCH", "/tool-servers/office", {"tools": [{"name": "untagged", "tags": []}]})
    assert world.call(run, "office.untagged", {"again": 1}).decision == "allow"


def test_run_can_use_only_its_own_tools(world, run):
    narrow = world.start_run(tools=["office.add"])
    assert world.call(narrow, "office.send").code == world.call(narrow, "no.such\0tool").code == "tool-not-granted"
    assert "no tool 'office.sned'" in world.lab.post("/runs", {"tools": ["office.sned"]}, expect=400)["detail"]


def test_deny_beats_hold_beats_allow_and_the_default_is_deny(world, run):
    rules = [
        {"name": "sums", "effect": "allow", "when": "tool == 'office.add' && labels.use == 'test'"},
        {"name": "large", "effect": "hold", "when": "has(arguments.n) && arguments.n > 10"},
        {"name": "huge", "effect": "deny", "when": "has(arguments.n) && arguments.n > 100"},
    ]
    assert world.lab.put("/policy", {"rules": rules})["version"] == 1
    answers = [world.call(run, "office.add", {"n": n}) for n in (1, 11, 101)]
    assert [(answer.decision, answer.rule) for answer in answers] == [
        ("allow", "sums"),
        ("hold", "large"),
        ("deny", "huge"),
    ]
    assert decided(world.call(run, "office.send")) == ("deny", "policy-denied", "airlock:default")


@pytest.mark.parametrize("condition", ["arguments.missing > 1", "arguments.n"])
def test_rule_that_fails_to_evaluate_denies(world, run, condition):
    world.lab.put("/policy", {"rules": [ALLOW_ALL, {"name": "broken", "effect": "allow", "when": condition}]})
    assert decided(world.call(run, "office.add", {"n": 1})) == ("deny", "rule-failed", "broken")


@pytest.mark.parametrize("condition", ["argumnets.n > 1", "tool ==", "tool.begins('a')", "(" * 30 + "true" + ")" * 30])
def test_bad_rule_is_refused_on_saving(world, condition):
    problem = world.lab.put("/policy", {"rules": [{**ALLOW_ALL, "when": condition}]}, expect=400)
    assert (problem["code"], problem["errors"][0]["place"]) == ("bad-rule", "rules.0.when")
    assert world.lab.get("/policy")["version"] == 0


def test_observing_policy_lets_a_held_call_through_and_the_report_says_so(world, run):
    world.lab.put("/policy", {"mode": "observe", "rules": world.lab.get("/policy")["rules"]})
    world.call(run, "office.read")
    assert world.call(run, "office.send").decision == "allow"
    report = world.report(start=clock.rfc3339(clock.now() - clock.HOUR), end=clock.rfc3339(clock.now() + 1))
    assert any("1 calls that it would have held went ahead" in sentence for sentence in report["assumptions"])


def test_replay_shows_which_decisions_a_draft_would_change(world, run):
    world.call(run, "office.add"), world.call(run, "office.read"), world.call(run, "office.send")
    draft = [ALLOW_ALL, {"name": "no", "effect": "deny", "when": "'office.read' in called"}]
    replayed = world.lab.post("/policy/replay", {"rules": draft})
    assert (replayed["calls"], [(c["tool"], c["was"], c["now"]) for c in replayed["changes"]]) == (
        3,
        [("office.send", "hold", "deny")],
    )
    assert world.lab.get("/policy")["version"] == 0


def test_cost_budget_is_exact_in_decimals(world, run):
    world.lab.send("PATCH", "/tool-servers/office", {"tools": [{"name": "add", "price": "0.1"}]})
    spender = world.start_run(budget={"cost": "0.3"})
    assert [world.call(spender, "office.add").code for _ in range(4)] == ["", "", "", "budget-spent"]
    assert world.lab.get(f"/runs/{spender['id']}")["budget"]["used_cost"] == "0.3"


def test_budget_of_seconds_runs_from_registration(world, run):
    assert world.call(world.start_run(budget={"seconds": 0}), "office.add").code == "budget-spent"
    assert world.call(world.start_run(budget={"seconds": 3600}), "office.add").code == ""


def test_daily_budget_is_shared_by_a_labs_runs_and_starts_again(world, run, monkeypatch):
    world.lab.put("/limits", {"calls": 2})
    assert [world.call(each, "office.add").code for each in (run, world.start_run(), run)] == ["", "", "budget-spent"]
    tomorrow = clock.now() + clock.DAY
    monkeypatch.setattr(clock, "now", lambda: tomorrow)
    assert world.call(run, "office.add").code == ""
    assert world.lab.get("/limits")["used_today"]["calls"] == 1


def test_children_share_budget_and_exposure_and_can_only_narrow_tools(world, run):
    parent = world.start_run(tools=["office.read", "office.send"], budget={"calls": 2}, labels={"use": "live"})
    child = world.start_run(parent=parent["id"], tools=["office.read"], budget={"calls": 100}, labels={"use": "test"})
    world.lab.post("/runs", {"parent": child["id"], "tools": ["office.send"]}, expect=400)
    world.call(child, "office.read")
    assert world.call(parent, "office.send").decision == "hold"
    assert [world.call(child, "office.read").code for _ in range(2)] == ["", "budget-spent"]
    world.lab.post(f"/runs/{parent['id']}/revoke")
    shown = world.lab.get(f"/runs/{child['id']}")
    assert (shown["state"], shown["labels"]) == ("revoked", {"use": "live"})


def test_stop_switch_ends_every_run_and_refuses_new_ones(world, run):
    assert world.lab.post("/stop") == {"revoked": 1}
    assert world.call(run, "office.add").code == "run-not-live"
    assert world.lab.post("/runs", expect=409)["code"] == "lab-stopped"
    world.lab.post("/resume")
    assert world.call(world.start_run(), "office.add").decision == "allow"


def test_abandoned_run_expires_and_a_renewed_one_does_not(world, run):
    renewed = world.start_run()
    Grant.objects.update(token_expires=0)
    world.lab.post(f"/runs/{renewed['id']}/token")
    expire_abandoned()
    assert [world.lab.get(f"/runs/{each['id']}")["state"] for each in (run, renewed)] == ["expired", "live"]
    world.lab.post(f"/runs/{run['id']}/token", expect=409)


def test_hold_expires_and_cannot_then_be_approved(world, run, travel):
    world.call(run, "office.read")
    held = world.call(run, "office.send")
    travel(59 * clock.MINUTE)
    expire_overdue_holds()
    assert world.lab.get(f"/calls/{held.id}")["state"] == "held"
    travel(61 * clock.MINUTE)
    assert world.lab.post(f"/calls/{held.id}/approve", expect=409)["code"] == "hold-expired"
    expire_overdue_holds()
    assert world.lab.get(f"/calls/{held.id}")["state"] == "expired"


def test_approval_does_not_override_the_budget(world, run):
    tight = world.start_run(budget={"calls": 2})
    world.call(tight, "office.read")
    held = world.call(tight, "office.send")
    world.call(tight, "office.add")
    assert world.lab.post(f"/calls/{held.id}/approve", expect=409)["code"] == "budget-spent"


def test_call_cut_off_by_a_crash_is_closed_as_unknown_and_not_sent_again(world, run):
    answer = world.call(run, "office.add", key="k")
    Call.objects.filter(pk=answer.id).update(state="forwarding", due=1)
    close_lost_calls()
    again = world.call(run, "office.add", key="k")
    assert (again.id, again.state, again.code) == (answer.id, "unknown", "outcome-unknown")
    with pytest.raises(KeyReused):
        world.call(run, "office.add", {"other": 1}, key="k")


def test_joined_transcript_adds_messages_and_local_calls_but_no_call_twice(world, run):
    world.call(run, "office.add", {"n": 1}, gives="2")
    messages = [
        {"role": "user", "content": "Tidy the notes."},
        *exchange("shell", {"command": "ls"}, "notes.txt"),
        *exchange("mcp__airlock__office_add", {"n": 1}, "something else"),
        {"role": "assistant", "content": "Done."},
    ]
    path = f"/runs/{run['id']}/transcript"
    assert world.lab.post(path, {"messages": messages}) == {"messages": 1, "calls": 1}
    assert world.lab.post(path, {"messages": messages}) == {"messages": 0, "calls": 0}
    steps = [step.get("tool") or step["text"] for step in world.lab.get(path)["steps"]]
    assert steps == ["Tidy the notes.", "shell", "notes.txt", "office.add", "2", "Done."]
    assert world.lab.get(f"/runs/{run['id']}")["calls"] == 2
