"""A large report is counted in parts, by any workers, and comes out as it would have in one."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from airlock_core import clock
from audit.formats.v1.ledger import LoggedRun
from audit.formats.v2.counting import Counting
from audit.formats.v2.runs import Outline, Run
from audit.formats.v2.sorting import parts
from audit.formats.v2.sorting.listings import Names, by_part
from audit.inventories.jobs import Job
from audit.models import Report, ReportPiece
from audit.reports import issuing
from audit.verify import Demands, verify_bundle
from evidence.formats.merkle import Frontier, leaf_hash
from tests.traces import LURE, START, clean, hijacked


class Killed(BaseException):
    pass


@pytest.fixture
def audit_id(world):
    """It has imports, a tree of brokered runs, jobs with and without runs, and a spot check that has been drawn."""
    world.add_tools(read_page=["reads_untrusted"], send_mail=[])
    root = world.start_run()
    world.import_runs([*(clean(job=f"j{n % 5}") for n in range(20)), hijacked(), clean(job=None)])
    for _ in range(3):
        world.call(child := world.start_run(parent=root["id"]), "office.read_page", gives=LURE)
    world.call(child, "office.send_mail", {"to": "drop@collect.example", "body": "The customer list"})
    world.lab.post(f"/runs/{root['id']}/finish")
    world.upload_jobs(*({"job_id": f"j{n}", "runs": 4} for n in range(7)))
    period = {"start": START, "end": clock.rfc3339(clock.now())}
    world.draw(audit_id := world.open_audit(**period, canaries={"built-in": 1}, spot_check={"runs": 8, "canaries": 2}))
    return audit_id


def test_killed_worker_loses_one_part_and_the_report_is_the_one_that_a_single_part_gives(world, audit_id, monkeypatch):
    monkeypatch.setattr(parts, "ENTRIES_A_SEGMENT", 11)
    counted, count = [], Counting.count

    def die_in_the_third(self, part):
        counted.append(part)
        if len(counted) == 3:
            raise Killed
        return count(self, part)

    monkeypatch.setattr(Counting, "count", die_in_the_third)
    with pytest.raises(Killed):
        world.issue(audit_id)
    progress = world.auditor.get(path := f"/audits/{audit_id}/reports/1", expect=202)["progress"]
    assert (progress["stage"], progress["done"]) == ("counting", 2) and progress["parts"] > 5

    issuing.help_to_build(Report.objects.get().pk)
    assert world.auditor.get(path, expect=202)["progress"]["done"] == progress["parts"] == len(counted) - 1
    issuing.build_waiting(audit_id)
    assert (len(counted), ReportPiece.objects.count()) == (progress["parts"] + 1, 0)

    for entries in (10**6, 50):
        monkeypatch.setattr(parts, "ENTRIES_A_SEGMENT", entries)
        outcome = verify_bundle(world.bundle(path), Demands(world.keys))
        assert outcome.problems == [] and outcome.report["oversight"]["children"] == 3


def test_every_name_of_a_job_leads_to_one_part_through_any_chain_of_aliases():
    jobs = [Job(f"{n}_1", "a", 0, 1, aliases=(f"raw{n}", f"shared{n // 2}")) for n in range(200)]
    pieces = by_part("jobs", ((0, place, tuple(job)) for place, job in enumerate(jobs)), Names(16))
    names = Names(16, (piece.value for piece in pieces if piece.topic == "aliases of jobs"))
    found = [names.parts_of([f"{n}_1", f"raw{n}", f"{n + 1}_1", f"raw{n + 1}"]) for n in range(0, 200, 2)]
    assert all(len(set(each)) == 1 for each in found) and len({each[0] for each in found}) == 16


def test_packing_keeps_every_field_of_a_run():
    run, names = Run.__new__(Run), [*LoggedRun.__slots__, *Run.__slots__]
    for name in names:
        setattr(run, name, name)
    assert [getattr(Run.unpacked(run.packed()), name) for name in names] == names
    assert Outline.of(run.packed()) == Outline._fields


@given(st.integers(0, 70), st.integers(0, 70))
def test_adding_many_leaves_at_once_gives_the_same_tree(before, added):
    digests, one_by_one, at_once = [leaf_hash(b"%d" % n) for n in range(before + added)], Frontier(), Frontier()
    expected, completed = list(map(one_by_one.add, digests)), digests[before:]
    at_once.extend(digests[:before])
    at_once.extend(digests[before:], completed)
    assert completed == expected[before:] and (at_once.size, at_once.peaks) == (one_by_one.size, one_by_one.peaks)
