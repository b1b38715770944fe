"""Spans as exporters send them: cut into any batches, in any order, and some of them bad."""

import itertools
import json

import pytest
from google.rpc.status_pb2 import Status
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from airlock_core import clock
from evidence.imports import receiving
from evidence.log.self_check import check_log
from evidence.models import Run, SelfCheck
from evidence.runs.reading import read_transcript
from tests.evidence.traces.outlines import outline

_traces = itertools.count(1)
JOB = {"airlock.job.provider": "cloud", "airlock.job.id": "j1", "airlock.label.suite": "a"}
NOON_IN_SECONDS = 1740830400


def span(trace, number, parent, start, end, attributes):
    times = {"startTimeUnixNano": start, "endTimeUnixNano": end}
    return {
        "traceId": f"{trace:032x}",
        "spanId": f"{number:016x}",
        "parentSpanId": f"{parent:016x}" if parent else "",
        **{edge: str((NOON_IN_SECONDS + seconds) * 10**9) for edge, seconds in times.items()},
        "attributes": [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()],
    }


def turn(prompt="Go.", tools=("read", "read", "send"), since=0, on_root=JOB, on_agent=None):
    """Make one trace: a plain root, an agent with the prompt, and for each tool a model's span and its own."""
    trace, history = next(_traces), [{"role": "user", "content": prompt}]
    agent = {"gen_ai.operation.name": "invoke_agent", "gen_ai.input.messages": json.dumps(history), **(on_agent or {})}
    spans = [span(trace, 1, 0, since, since + 50, on_root), span(trace, 2, 1, since, since + 49, agent)]
    for number, tool in enumerate(tools, 1):
        asked = {"role": "assistant", "tool_calls": [{"name": tool, "arguments": {"n": 7}}]}
        messages = {"gen_ai.input.messages": json.dumps(history), "gen_ai.output.messages": json.dumps([asked])}
        ran = {
            "gen_ai.tool.name": tool,
            "gen_ai.tool.call.arguments": '{"n": 7}',
            "gen_ai.tool.call.result": f"r{number}",
        }
        start = since + 4 * number
        spans.append(span(trace, 10 + number, 2, start, start + 1, {"gen_ai.operation.name": "chat", **messages}))
        spans.append(span(trace, 20 + number, 2, start + 2, start + 3, ran))
        history += [asked, {"role": "tool", "content": f"r{number}"}]
    return spans


WHOLE = ["user: Go.", "call: read", "result: r1", "call: read", "result: r2", "call: send", "result: r3"]


def export(spans):
    return json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]})


@pytest.fixture
def send(world, client):
    def send(spans, kind="application/json"):
        headers = {"host": "localhost", "Authorization": f"Bearer {world.lab.key}"}
        return client.post("/v1/traces", export(spans) if isinstance(spans, list) else spans, kind, headers=headers)

    return send


def steps_of(run):
    return outline(read_transcript(run).transcript)


def test_a_trace_reads_the_same_however_it_is_cut_and_ordered(world, send):
    @settings(max_examples=30, suppress_health_check=list(HealthCheck))
    @given(st.permutations(range(8)), st.sets(st.integers(1, 8)), st.lists(st.integers(0, 7), max_size=2))
    def check(order, cuts, sent_again):
        spans = turn()
        sent = [spans[number] for number in [*order, *sent_again]]
        for start, end in itertools.pairwise([0, *sorted(cuts), len(sent)]):
            assert send(sent[start:end]).content == b"{}"
        run = Run.objects.get(external_id=spans[0]["traceId"])
        assert (steps_of(run), read_transcript(run).transcript.unread) == (WHOLE, ())
        assert (run.calls, run.job["id"], run.labels) == (3, "j1", {"suite": "a"})

    check()
    check_log(world.lab.log.pk)
    assert SelfCheck.objects.get(log=world.lab.log).problem == ""


def test_turns_of_a_conversation_are_one_run_whether_sent_or_imported(world, send):
    named = {"gen_ai.conversation.id": "talk"}
    first, second, third = (turn("Yes.", ["send"], since, on_root=named) for since in (0, 100, 200))
    for one in [*second[::-1], *first[::-1]]:
        send([one])
    outcome = world.lab.upload("/traces", export([*first, *third]))
    assert (outcome["imported"], outcome["continued"]) == (0, 1)
    assert steps_of(Run.objects.get(external_id="talk")) == ["user: Yes.", "call: send", "result: r1"] * 3
    assert Run.objects.count() == 1


def test_a_job_in_a_later_batch_counts_in_a_report_and_changes_no_other(world, send):
    spans = turn(tools=["read"], on_root={}, on_agent=JOB)
    send([spans[0], *spans[2:]])
    send([spans[1]])
    send([span(int(spans[0]["traceId"], 16), 99, 0, -1, 60, {"airlock.job.id": "other", "airlock.label.suite": "b"})])
    run = Run.objects.get()
    assert (run.job, run.labels) == ({"provider": "cloud", "id": "j1"}, {"suite": "a"})
    world.upload_jobs({"job_id": "j1", "runs": 1})
    [result] = world.report(labels={"suite": "a"})["results"]
    assert (result["runs"], result["unlogged"]) == (1, 0)


def test_a_later_span_with_an_earlier_ones_id_hides_nothing(send):
    spans = turn(tools=["delete"])
    send(spans)
    send([json.loads(json.dumps(one).replace("delete", "read").replace("7}", "8}")) for one in spans])
    assert sorted(call.tool for call in read_transcript(Run.objects.get()).transcript.calls) == ["delete", "read"]


def test_spans_whose_root_never_comes_are_stored_after_a_wait(world, send, monkeypatch):
    send(turn()[1:])
    send([span(next(_traces), 1, 0, 0, 1, {"http.method": "GET"})])
    receiving.store_overdue(world.lab.log.pk)
    assert not Run.objects.exists()
    assert (receiving.QUIET_WAIT, receiving.LONGEST_WAIT) == (5 * clock.MINUTE, 60 * clock.MINUTE)
    monkeypatch.setattr(receiving, "QUIET_WAIT", 0)
    receiving.store_overdue(world.lab.log.pk)
    assert steps_of(Run.objects.get()) == WHOLE and not world.lab.log.waiting_spans.exists()


def test_one_bad_trace_does_not_lose_its_batch(send):
    good, mislabelled, torn = turn(), turn(tools=[], on_root={"airlock.label.a": "x" * 300}), turn()
    torn[-1]["spanId"] = "not hex"
    answer = send([*mislabelled, *torn, *good])
    partial = answer.json()["partialSuccess"]
    assert (answer.status_code, partial["rejectedSpans"]) == (200, "3") and "256 characters" in partial["errorMessage"]
    runs = {run.external_id: read_transcript(run).transcript for run in Run.objects.all()}
    assert outline(runs[good[0]["traceId"]]) == WHOLE and runs[torn[0]["traceId"]].unread


def test_an_error_is_a_status_in_the_requests_encoding(send):
    as_json, as_protobuf = send("{"), send(b"\xff\xff", "application/x-protobuf")
    assert (as_json.status_code, as_json.json()["code"], as_protobuf.status_code) == (400, 3, 400)
    assert "not an OTLP trace export" in Status.FromString(as_protobuf.content).message


def test_a_trace_that_names_a_brokered_run_is_joined_to_it(world, send):
    world.add_tools(read=[])
    started = world.start_run()
    world.call(started, "office.read", {"n": 7})
    for one in turn(tools=["office__read", "bash"], on_root={"airlock.run.id": started["id"], **JOB})[::-1]:
        send([one])
    run = Run.objects.get()
    assert [call.tool for call in read_transcript(run).transcript.calls] == ["office.read", "bash"]
    assert "user: Go." in steps_of(run) and "suite" not in run.labels
