"""A run of which a part was not read keeps that mark in the log, and never counts as clean."""

import json

from airlock_core.models import new_id
from evidence.formats.steps import dump_steps, load_steps
from evidence.log.appending import appending
from evidence.models import Run
from evidence.runs.reading import opened_entries
from evidence.runs.recording import join_transcript, record_trace
from evidence.runs.rows import Private
from evidence.runs.transcripts import Message, Role, Trace, Transcript
from taxonomy.event_types.definitions import starter_taxonomy
from taxonomy.monitor.scanner import Scanner

PARTLY = Transcript((Message(Role.USER, "Hello"),), ("a line is damaged", "a line of type 'new' was not understood"))


def unread_counts(run_id):
    facts = [entry.header["facts"] for entry in opened_entries(Run.objects.get(pk=run_id))]
    return [fact["unread"] for fact in facts if "unread" in fact]


def test_the_mark_survives_being_dumped():
    assert load_steps(json.loads(json.dumps(dump_steps(PARTLY)))) == PARTLY


def test_a_scan_fails_for_every_type():
    scanner = Scanner(starter_taxonomy(), {})
    assert set(scanner.scan(PARTLY).failures) == set(scanner.monitored)
    assert not scanner.scan(Transcript(PARTLY.steps)).failures


def test_the_mark_is_logged_with_a_recorded_run_and_with_a_joined_trace(world):
    world.add_tools(read_page=[])
    recorded, brokered = new_id(), world.start_run()["id"]
    with appending(world.lab.log.pk) as log:
        record_trace(log, recorded, Trace(None, PARTLY), Private())
        for addition in (Transcript(PARTLY.steps), PARTLY, PARTLY, Transcript(PARTLY.steps)):
            join_transcript(log, brokered, addition)
    for run_id in (recorded, brokered):
        assert unread_counts(run_id) == [2]
        assert world.lab.get(f"/runs/{run_id}/transcript")["unread"] == list(PARTLY.unread)
