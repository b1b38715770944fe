"""A backlog is shared among workers, and a change of tags scans only the runs that it concerns."""

from contextlib import nullcontext

import pytest

from evidence.models import Entry
from taxonomy.models import Scan
from taxonomy.scans import scanning
from taxonomy.scans.guarding import GuardedScanner
from tests.traces import clean, hijacked
from tests.world import counts


@pytest.fixture
def scanned(monkeypatch):
    """Lists the runs that the monitor really reads."""
    seen, scan = [], GuardedScanner.scan

    def noting(self, entries):
        seen.append(entries[0].header["run"])
        return scan(self, entries)

    monkeypatch.setattr(GuardedScanner, "scan", noting)
    return seen


def test_helper_takes_the_stretches_that_are_free_and_no_run_is_scanned_twice(world, scanned, monkeypatch):
    runs = world.import_clean(70)
    monitor, real, taken = scanning.current_monitor(world.lab.log.pk), scanning.exclusively, []

    def with_one_stretch_taken(name, *, wait=False):
        taken.append(name)
        return real(name, wait=wait) if name != taken[0] else nullcontext(False)

    with monkeypatch.context() as patched:
        patched.setattr(scanning, "exclusively", with_one_stretch_taken)
        scanning.help_to_catch_up(monitor.pk)
    assert 40 < len(scanned) < 70 and runs[0] not in scanned and scanning.backlog(monitor)
    scanning.catch_up(monitor)
    assert sorted(scanned) == sorted(runs) and not scanning.backlog(monitor)


def test_turn_ends_so_that_other_labs_get_theirs(world, monkeypatch):
    world.import_clean(3)
    monkeypatch.setattr(scanning, "_SECONDS_A_TURN", -1)
    scanning.catch_up(monitor := scanning.current_monitor(world.lab.log.pk), wait=False)
    assert scanning.backlog(monitor)


def test_changing_a_tools_tags_scans_only_its_runs_and_an_audit_still_counts_all(world, scanned):
    *others, mailer = world.import_runs([*(clean() for _ in range(5)), hijacked()])
    world.upload_jobs({"job_id": "j1", "runs": 6})
    world.scan()
    for tags in ({"name": "unused", "tags": []}, {"name": "send_mail", "tags": ["writes_external"]}):
        scanned.clear()
        world.lab.put("/tool-tags", {"tools": [tags]})
        unscanned = world.lab.get("/summary?since=2025-01-01T00:00:00Z")["unscanned"]
        scanning.catch_up(scanning.current_monitor(world.lab.log.pk), as_evidence=False)
        assert scanned == ([mailer] if tags["tags"] else []) and unscanned == len(scanned)
    assert Entry.objects.filter(kind="scan").count() == 7

    world.lab.put("/tool-tags", {"tools": [{"name": "unused too", "tags": []}]})
    world.lab.post(f"/runs/{others[0]}/erase")
    scanned.clear()
    assert counts(world.report()) == (6, 2, 0) and not {*others, mailer} & set(scanned)
    assert not Scan.objects.filter(monitor=scanning.current_monitor(world.lab.log.pk), carried=True)
