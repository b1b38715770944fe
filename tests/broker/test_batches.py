"""Calls that share a transaction share its statements, and are decided as if each had its own."""

import random

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from broker.calls.admission import CallRequest, admit_call
from broker.calls.records import Cleared, record_outcome
from broker.models import Call, CallState, Controls, Grant
from broker.runs.tokens import identify
from broker.upstreams.forwarding import Outcome
from broker.upstreams.results import error_result
from evidence.log.appending import appending
from evidence.log.self_check import check_log

DONE = Outcome(CallState.DONE, {"content": [], "isError": False}, milliseconds=7)
UNSENT = Outcome(CallState.FAILED, error_result("No connection."), "no-connection", 1)


@pytest.fixture(autouse=True)
def tools(world):
    world.add_tools(read=["reads_untrusted"], send=["writes_external"], add=[])
    world.lab.send("PATCH", "/tool-servers/office", {"tools": [{"name": "add", "price": 1}]})


def admit(log, run, tool, key=None):
    request = CallRequest(identify(run["token"]), f"office.{tool}", {}, key and f"{run['id']}{tool}{key}")
    return admit_call(log, request, request.fingerprint())


def play(world, seed, block_size):
    """The same 120 calls on new runs, so many to a block: what each was told, and what the tables then hold."""
    Controls.objects.update(max_calls=45, used_calls=0, used_cost=0, used_time=0)
    parent = world.start_run(budget={"calls": 30, "cost": 9})
    runs = [parent, world.start_run(parent=parent["id"], budget={"calls": 12}), world.start_run(budget={"cost": 6})]
    chance, told = random.Random(seed), []
    for _ in range(120 // block_size):
        with appending(world.lab.log.pk) as log:
            for _ in range(block_size):
                tool = chance.choices(["add", "send", "read"], [6, 4, 1])[0]
                answer = admit(log, chance.choice(runs), tool, chance.choice([None, None, None, "a"]))
                if isinstance(answer, Cleared):
                    answer = record_outcome(log, answer, chance.choice([DONE, DONE, UNSENT]))
                told.append((answer.decision, answer.state, answer.code, answer.detail))
    grants = [Grant.objects.values_list("used_calls", "used_cost", "exposure").get(pk=run["id"]) for run in runs]
    calls = Call.objects.filter(run__in=[run["id"] for run in runs]).order_by("seq").values_list("tool", "state")
    return told, grants, list(calls), Controls.objects.values_list("used_calls", "used_cost", "used_time").get()


@pytest.mark.parametrize("seed", range(2))
def test_calls_in_one_block_are_decided_as_in_a_block_each(world, seed):
    alone = play(world, seed, 1)
    assert {code for _, _, code, _ in alone[0]} == {"", "held", "budget-spent", "no-connection"}
    assert play(world, seed, 40) == alone
    assert check_log(world.lab.log.pk)[1] is None


def test_more_calls_of_more_runs_take_no_more_statements(world):
    runs, counts = [world.start_run() for _ in range(12)], []
    for some in (runs[:1], runs[:2], runs[2:]):
        with CaptureQueriesContext(connection) as statements, appending(world.lab.log.pk) as log:
            log.expected_runs = [run["id"] for run in some]
            assert all(isinstance(admit(log, run, "add"), Cleared) for run in some)
        counts.append(len(statements))
    assert counts[1] == counts[2]
