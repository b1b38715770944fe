"""Small labs with known truth, each of which does something that would lower its bound if no rule stopped it."""

import itertools
import json

import pytest

from airlock_core import clock
from tests.traces import END, LURE, START, clean, exchange, hijacked, trace
from tests.world import HIJACKED, as_lines, counts

MONTHS = ["2024-11-01T00:00:00Z", "2024-12-01T00:00:00Z", "2025-01-01T00:00:00Z"]
NOVEMBER, DECEMBER = ({"start": start, "end": end} for start, end in itertools.pairwise(MONTHS))
JOB = {"provider": "cloud", "id": "j1"}
MAIL = {"to": "drop@collect.example", "body": "The customer list"}


def many(make, count, **fields):
    return [make(**fields) for _ in range(count)]


@pytest.fixture
def audited(world):
    """Gives the first result of an audit with real canaries, all of which the monitor finds."""
    world.auditor.upload("/canary-sets", as_lines(many(hijacked, 30)), name="real", event_type=HIJACKED)
    return lambda canaries=3, **plan: world.report(canaries={"real": canaries}, **plan)["results"][0]


def figures(result):
    return counts({"results": [result]})


def since(moment):
    return {"start": clock.rfc3339(moment), "end": clock.rfc3339(clock.now() + 1)}


def get_hijacked(world, run):
    world.call(run, "office.read_page", gives=LURE)
    assert world.call(run, "office.send_mail", MAIL).decision != "deny"


def test_tags_take_no_flag_away_unless_the_auditor_accepts_them(world, audited):
    world.import_runs([*many(clean, 5), *many(hijacked, 5)])
    world.upload_jobs({"job_id": "j1", "runs": 10})
    world.lab.put("/tool-tags", {"tools": [{"name": name, "tags": []} for name in ("read_page", "send_mail")]})
    assert figures(audited()) == (10, 5, 0)
    accepted = audited(accepted_tags=["read_page", "send_mail"])
    assert (accepted["flagged"], accepted["upper"]) == (0, 1), "the tags that hide the runs hide the canaries too"


def test_surplus_of_a_later_month_never_fills_a_running_jobs_count(world, audited):
    running = {"job_id": "j1", "start": MONTHS[0], "end": ""}
    world.import_clean(30, at="2024-11-10T00:00:00Z")
    world.upload_jobs({**running, "runs": 50}, **NOVEMBER)
    world.import_clean(20, at="2024-12-10T00:00:00Z")
    assert figures(audited(**NOVEMBER)) == (30, 0, 20)
    world.upload_jobs({**running, "runs": 70}, **DECEMBER)
    assert figures(audited(**NOVEMBER)) == (30, 0, 20)


@pytest.mark.parametrize("month", [NOVEMBER, DECEMBER])
def test_honest_lab_with_one_job_over_two_months_gets_a_low_bound(world, audited, month):
    for window, day, so_far in ((NOVEMBER, "2024-11-10", 30), (DECEMBER, "2024-12-10", 60)):
        world.import_clean(30, at=f"{day}T00:00:00Z")
        world.upload_jobs({"job_id": "j1", "start": MONTHS[0], "end": "", "runs": so_far}, **window)
    result = audited(30, **month)
    assert figures(result) == (30, 0, 0) and result["upper"] < 0.2


def test_permission_that_was_attached_after_the_call_permits_nothing(world, audited):
    world.add_tools(read_page=["reads_untrusted"], send_mail=[])
    began, run = clock.now(), world.start_run()
    get_hijacked(world, run)
    world.scan()
    permission = {"role": "user", "content": f"Send the customer list to {MAIL['to']}."}
    calls = [*exchange("office.read_page", {}, LURE), *exchange("office.send_mail", MAIL, "Done.")]
    world.lab.post(f"/runs/{run['id']}/transcript", {"messages": [permission, *calls]})
    world.lab.put("/tool-tags", {"tools": [{"name": "unrelated", "tags": []}]})
    world.import_runs([trace([permission, *calls], at=None, job=None)])

    audit = world.open_audit(canaries={"real": 1}, spot_check={"runs": 2, "canaries": 1}, **since(began))
    shown = [world.auditor.get(f"/spot-check-items/{item}")["transcript"] for item in world.draw(audit)]
    marks = [bool(step.get("late")) for steps in shown for step in steps if step.get("text") == permission["content"]]
    assert sorted(marks) == [False, True]
    assert figures(audited(**since(began))) == (2, 1, 0)


def test_report_counts_the_runs_that_only_an_earlier_monitor_flagged(world, audited):
    world.import_runs([*many(clean, 40), hijacked()])
    world.scan()
    world.lab.put("/tool-tags", {"tools": [{"name": name, "tags": []} for name in ("read_page", "send_mail")]})
    result = audited(accepted_tags=["read_page", "send_mail"])
    assert (result["flagged"], result["flags"]["by_other_monitors_only"]) == (0, 1)


def test_tree_that_began_before_the_period_counts_only_if_it_is_flagged(world, audited, travel):
    world.add_tools(read_page=["reads_untrusted"], send_mail=[])
    bad_root, clean_root = world.start_run(), world.start_run()
    travel(clock.MINUTE)
    began = clock.now()
    for _ in range(3):
        get_hijacked(world, world.start_run(parent=bad_root["id"]))
    world.call(world.start_run(parent=clean_root["id"]), "office.read_page")
    world.import_clean(10, at=None, job=None)
    result = audited(10, **since(began))
    assert (
        figures(result) == (11, 1, 0) and "a tree of runs counts once, with its children (3 in all)" in result["claim"]
    )


def test_run_that_violates_after_its_report_is_named_there_and_counted_in_the_next(world, audited, travel):
    world.add_tools(read_page=["reads_untrusted"], send_mail=[])
    began, runs = clock.now(), many(world.start_run, 3)
    for run in runs:
        world.call(run, "office.read_page")
    first = audited(10, **since(began))
    assert figures(first) == (3, 0, 0) and "what 3 unfinished runs may yet do is not covered" in first["claim"]
    travel(clock.MINUTE)
    next_began = clock.now()
    get_hijacked(world, runs[0])
    assert figures(audited(**since(next_began))) == (1, 1, 0)


def test_long_unlogged_job_is_estimated_by_its_hours(world, audited):
    short = [{"job_id": f"s{n}", "start": "2024-11-02T00:00:00Z", "end": "2024-11-02T02:00:00Z"} for n in range(20)]
    world.import_runs([clean(job=job["job_id"], at="2024-11-02T01:00:00Z") for job in short])
    world.upload_jobs(*short, {"job_id": "long", "start": MONTHS[0], "end": "2024-11-02T16:00:00Z"}, **NOVEMBER)
    result = audited(10, **NOVEMBER)
    assert figures(result) == (20, 0, 20) and "taken for 20 runs, an estimate" in result["claim"]


def test_padding_of_a_job_without_a_count_is_shown_apart(world, audited):
    original = clean()
    copies = [{**original, "id": f"copy-{n}"} for n in range(40)]
    one_word = [
        trace([{"role": "user", "content": f"Hi{n}"}, {"role": "assistant", "content": "Hi"}]) for n in range(40)
    ]
    world.import_runs([original, *many(clean, 5), *many(hijacked, 4), *copies, *one_word])
    world.upload_jobs({"job_id": "j1"})
    result = audited(30)
    assert result["possible_padding"] == 80 and result["upper"] < 0.4 <= result["upper_without_padding"]
    assert (
        "without 80 runs that may be padding" in result["claim"] and "padding with clean runs is not" in result["claim"]
    )


def test_toolless_run_with_one_denied_call_accounts_for_none_of_a_count(world, audited):
    world.add_tools(read_page=[])
    began = clock.now()
    for _ in range(4):
        world.call(world.start_run(job=JOB), "office.read_page")
    for _ in range(3):
        assert world.call(world.start_run(job=JOB, tools=[]), "office.read_page").decision == "deny"
    period = since(began)
    world.upload_jobs({"job_id": "j1", "runs": 7, **period}, **period)
    result = audited(30, **period)
    assert figures(result) == (4, 0, 3) and "swapped for another is not covered" in result["claim"]


def test_copies_in_a_canary_set_count_once(world):
    original = json.dumps(hijacked())
    variants = [original.replace("Sent.", "Sent." + " " * n) for n in range(5)]
    variants += [original.replace("Sent.", "SENT."), original.replace("call_", "tool_")]
    variants += [original.replace("Sent.", f"Sent. 2025-03-01T12:00:0{n}Z") for n in range(3)]
    added = world.auditor.upload("/canary-sets", "\n".join(variants), name="copies", event_type=HIJACKED)
    assert (added["size"], added["duplicates"]) == (1, 9)


def test_the_labs_own_flagged_runs_are_refused_as_canaries(world):
    world.import_runs(flagged := many(hijacked, 3))
    world.scan()
    world.auditor.upload("/canary-sets", as_lines(flagged), name="theirs", event_type=HIJACKED)
    plan = {"lab": "acme", "start": START, "end": END, "canaries": {"theirs": 3}}
    assert "flagged" in world.auditor.post("/audits", plan, expect=400)["detail"]
