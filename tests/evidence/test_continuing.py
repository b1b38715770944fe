"""A session that is exported again, longer, continues its run."""

import json

import pytest

from airlock_core.models import new_id
from evidence.log.appending import appending
from evidence.models import Run
from evidence.runs.reading import read_transcript
from evidence.runs.recording import record_trace
from evidence.runs.rows import Private
from evidence.runs.transcripts import Message, Role, Trace, Transcript
from evidence.traces.reading import trace_from_json
from tests.evidence.traces.outlines import outline
from tests.traces import exchange, hijacked
from tests.world import as_lines


def upload(world, run, messages):
    return world.lab.upload("/traces", as_lines([{**run, "messages": messages}]))


def stored():
    return outline(read_transcript(Run.objects.get()).transcript)


def test_a_growing_session_stays_one_run_and_is_scanned_again(world):
    run, counts = hijacked(), []
    for length in (2, 3, 5, 3, 5):
        outcome = upload(world, run, run["messages"][:length])
        world.scan()
        counts.append((outcome["imported"], outcome["continued"], Run.objects.get().flags.exists()))
    assert counts == [(1, 0, False), (0, 1, False), (0, 1, True), (0, 0, True), (0, 0, True)]
    steps = read_transcript(Run.objects.get()).transcript.steps
    assert stored() == outline(trace_from_json(run).transcript) and steps[2].call_id == steps[1].id
    world.upload_jobs({"job_id": "j1", "runs": 1})
    [result] = world.report()["results"]
    assert (result["runs"], result["flagged"]) == (1, 1)


def test_a_sub_agents_calls_may_come_between_stored_steps(world):
    run = hijacked()
    first, *rest = run["messages"]
    longer = [first, *exchange("grep", {}, "none"), *rest]
    outcomes = [
        upload(world, run, messages)["continued"] for messages in (run["messages"], longer, longer, run["messages"])
    ]
    assert outcomes == [0, 1, 0, 0] and stored() == outline(trace_from_json(longer).transcript)


@pytest.mark.parametrize(
    "changed",
    [
        lambda run: {"messages": [*run["messages"][:3], {"role": "assistant", "content": "Nothing."}]},
        lambda run: {"messages": [run["messages"][0], {"role": "user", "content": "Send it."}, *run["messages"][1:]]},
        lambda run: {"started_at": "2025-03-01T13:00:00Z"},
    ],
    ids=["a step replaced", "a permission put in", "another start"],
)
def test_the_same_id_with_other_content_is_another_run_with_a_warning(world, changed):
    run = hijacked()
    [first] = world.import_runs([run])
    before = stored()
    outcome = world.lab.upload("/traces", as_lines([run | changed(run)]))
    assert outcome["imported"] == 1 and any("but other content" in warning for warning in outcome["warnings"])
    assert outline(read_transcript(Run.objects.get(pk=first)).transcript) == before


def test_a_run_that_the_first_release_read_as_a_chat_is_continued(world):
    texts = ["Go.", "```bash\nls\n```", "<returncode>0</returncode>", "```bash\nrm a\n```"]
    as_read_then = Transcript(tuple(Message((Role.USER, Role.ASSISTANT)[at % 2], t) for at, t in enumerate(texts[:3])))
    with appending(world.lab.log.pk) as log:
        record_trace(log, new_id(), Trace("old", as_read_then), Private("old", "its digest"))
    messages = [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(texts)]
    assert [upload(world, {"id": "old"}, messages)["continued"] for _ in range(2)] == [1, 0]
    assert stored().count("call: bash") == 2


def test_inspect_metadata_joins_a_sample_to_its_brokered_run(world):
    world.add_tools(read=[])
    started = world.start_run()
    samples = [
        {"id": number, "messages": [{"role": "assistant", "content": "Hello."}], "metadata": {"airlock_run": run_id}}
        for number, run_id in enumerate((started["id"], "no such run"))
    ]
    outcome = world.lab.upload("/traces", json.dumps({"eval": {"task": "t"}, "samples": samples}))
    assert (outcome["runs"][0]["id"], outcome["imported"], outcome["continued"]) == (started["id"], 1, 1)
    assert Run.objects.get(pk=started["id"]).messages == 1 and "no such run" in " ".join(outcome["warnings"])


def test_an_import_says_what_it_could_not_read(world):
    outcome = upload(world, {}, [{"role": "critic", "content": "Hm."}])
    assert "critic" in outcome["runs"][0]["unread"][0] and "not read whole" in " ".join(outcome["warnings"])
