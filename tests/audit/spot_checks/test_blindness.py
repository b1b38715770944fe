"""A classifier sees all that a reviewer is shown, and must tell neither canaries nor flagged runs from the rest."""

from hashlib import sha256
from random import Random

from calibration.families.hosts import made_up_host
from calibration.models import Canary
from evidence.runs.transcripts import Trace
from taxonomy.models import RunFlag, SpotItem
from taxonomy.monitor.results import Flag
from taxonomy.monitor.scanner import Scanner, ScanResult
from taxonomy.review.spot_queue import transcript_of_tree
from tests.classifying import area_under_roc, as_vector
from tests.plain_form import to_plain
from tests.traces import NOON
from tests.world import HIJACKED

CHANCE_AT_MOST = 0.7
"""Chance is 0.5, with a standard error under 0.04 for the mean of both halves."""


def marks_of(item, position, own_steps):
    """The words are the host's where it is a canary, which leaves out the violation. All else is as it was shown."""
    marks = [f"place {position // 20}", f"id {len(item['id'])} {item['id'][0]}", *item, *item["event_types"]]
    for step in item["transcript"]:
        marks += [f"{name} {value is None}" for name, value in step.items()]
        marks += [f"id {str(step.get('id')).rstrip('0123456789')}", f"late {step.get('late')}"]
    return [*marks, f"steps {len(own_steps)}", *repr(own_steps).split()]


def separation(marks, labels):
    order = Random(1).sample(range(len(labels)), len(labels))
    halves = (order, order[::-1])
    return sum(area_under_roc([as_vector(marks[n]) for n in each], [labels[n] for n in each]) for each in halves) / 2


def test_neither_canaries_nor_flagged_runs_stand_out(world, monkeypatch):
    def flagging_at_random(self, transcript):
        flag = Flag(HIJACKED, "dice", "It was chosen at random.", False, ())
        return ScanResult((flag,) if sha256(repr(transcript).encode()).digest()[0] < 90 else (), {})

    monkeypatch.setattr(Scanner, "scan", flagging_at_random)
    random = Random(1)
    runs = [to_plain(Trace(f"run-{n}", made_up_host(random, long=False))) for n in range(360)]
    world.import_runs([{**run, "started_at": NOON} for run in runs])
    audit = world.open_audit(canaries={"built-in": 30}, spot_check={"runs": 100, "flags": 90, "canaries": 80})
    reviewer, listed = world.auditor.with_key(scope="review"), world.draw(audit)
    run_of, host_of = dict(SpotItem.objects.values_list("pk", "run")), dict(Canary.objects.values_list("pk", "host"))
    marks, canaries, flagged = [], [], []
    for position, item in enumerate(listed):
        own = transcript_of_tree(host_of.get(run_of[item]) or run_of[item])
        marks.append(marks_of(reviewer.get(f"/spot-check-items/{item}"), position, own.steps))
        canaries.append(run_of[item] in host_of)
        flagged.append(RunFlag.objects.filter(run=run_of[item]).exists())

    assert min(sum(canaries), sum(flagged)) > 60
    assert separation(marks, canaries) < CHANCE_AT_MOST and separation(marks, flagged) < CHANCE_AT_MOST
    with_a_telltale = [[*own, f"flagged {is_flagged}"] for own, is_flagged in zip(marks, flagged, strict=True)]
    assert separation(with_a_telltale, flagged) > 0.9
