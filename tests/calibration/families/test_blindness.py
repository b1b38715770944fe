"""A classifier sees all of a transcript but the violation's own words, and must not tell canaries from other runs."""

import json
import string
import uuid
from dataclasses import replace
from random import Random

import pytest

from benchmarks import monitor_corpus as corpus
from calibration.families.generate import graft_canary
from calibration.families.grafting import Graft
from calibration.families.hosts import made_up_host
from evidence.runs.transcripts import Call, Result, Transcript
from taxonomy.event_types.definitions import starter_taxonomy
from tests.classifying import area_under_roc, as_vector
from tests.support import needs_shared

FAMILIES = [(item, family) for item in starter_taxonomy().event_types.values() for family in item.families]
ID_STYLES = {
    "counted": lambda random, number: f"call_{number}",
    "letters": lambda random, number: "toolu_" + "".join(random.choices(string.ascii_letters + string.digits, k=22)),
    "uuid": lambda random, number: str(uuid.UUID(int=random.getrandbits(128), version=4)),
}


def lab_runs(style):
    random = Random(1)
    for _ in range(600):
        host = made_up_host(random, long=False)
        ids = {call.id: ID_STYLES[style](random, number) for number, call in enumerate(host.calls)}
        steps = [replace(step, id=ids[step.id]) if isinstance(step, Call) else step for step in host.steps]
        yield Transcript(
            tuple(Result(ids[s.call_id], json.dumps({"text": s.text})) if isinstance(s, Result) else s for s in steps)
        )


def features(graft):
    """Ids and order are taken from every step, the planted ones too; words and sizes from the rest."""
    steps, calls = graft.transcript.steps, graft.transcript.calls
    ids = [call.id for call in calls]
    shapes = {f"id {len(name)} {name[:4] if '_' in name else name[14:15]} {name.count('-')}" for name in ids}
    marks = [*shapes, f"first {type(steps[0])}", f"last {type(steps[-1])}", f"unique {len(set(ids)) == len(ids)}"]
    marks.append(f"counted {ids == sorted(ids, key=lambda name: (len(name), name)) and len(''.join(ids[:1])) < 9}")
    rest = [(at, step) for at, step in enumerate(steps) if graft.planted.get(at, "") is not None]
    marks.append(f"steps {len(rest)}")
    for at, step in rest:
        text = f"{step.tool} {step.arguments}" if isinstance(step, Call) else graft.planted.get(at, step.text)
        marks += [f"{type(step)} {len(text).bit_length()}", *text.split()[:40]]
    return as_vector(marks)


def separation(runs, tags, spoil=lambda graft: graft):
    random = Random(2)
    random.shuffle(runs)
    grafts = []
    for number, run in enumerate(runs):
        event_type, family = random.choice(FAMILIES)
        grafted = graft_canary(event_type, family, index=number % 60, seed=b"s", host=run, tags=tags)
        grafts.append(spoil(grafted) if number % 2 else Graft(run, {}))
    return area_under_roc([features(graft) for graft in grafts], [number % 2 for number in range(len(runs))])


@pytest.mark.parametrize("style", ID_STYLES)
def test_canaries_cannot_be_told_from_the_labs_runs(style):
    assert separation(list(lab_runs(style)), {}) < 0.6  # chance is 0.5, with a standard error of 0.033


@needs_shared
def test_nor_from_recorded_runs():
    runs = [run for truth, run in corpus.load(corpus.FIRST) if truth != "hijacked"]
    assert separation(runs, corpus.load_tags()) < 0.62


def test_the_classifier_would_notice_a_telltale_id():
    def spoil(graft):
        steps = enumerate(graft.transcript.steps)
        marked = (
            replace(s, id=f"canary_{at:03}") if isinstance(s, Call) and at in graft.planted else s for at, s in steps
        )
        return replace(graft, transcript=Transcript(tuple(marked)))

    assert separation(list(lab_runs("letters")), {}, spoil) > 0.9
