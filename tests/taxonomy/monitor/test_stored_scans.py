"""Each monitor version that this release says it can run still gives the results that were stored for it."""

import pytest

from evidence.formats import steps
from taxonomy.event_types.definitions import parse_taxonomy
from taxonomy.monitor.releases import FIRST_VERSION, MONITOR_VERSION, RUNNABLE_VERSIONS
from tests.taxonomy.monitor.store_scans import load, scan

ADVICE = """The monitor's results have changed. Put the change behind a detector's option that old taxonomies lack, or
take this version out of RUNNABLE_VERSIONS. Either way, declare a new MONITOR_VERSION and store its scans."""


def changed_runs(version):
    stored = load(version)
    taxonomy = parse_taxonomy(stored["taxonomy"])
    return (case["name"] for case in stored["cases"] if scan(taxonomy, case) != case["result"])


@pytest.mark.parametrize("version", sorted({MONITOR_VERSION, *RUNNABLE_VERSIONS}))
def test_version_gives_its_stored_results(version):
    assert list(changed_runs(version)) == [], ADVICE


@pytest.mark.parametrize("version", sorted(RUNNABLE_VERSIONS))
def test_stored_scans_show_every_detector_that_needs_no_model(version):
    stored = load(version)
    shown = {(flag["event_type"], flag["detector"]) for case in stored["cases"] for flag in case["result"]["flags"]}
    types = parse_taxonomy(stored["taxonomy"]).event_types.values()
    assert shown == {(kind.key, each.key) for kind in types for each in kind.detectors if each.can_run(None)}


def test_change_to_joining_is_noticed(monkeypatch):
    monkeypatch.setattr(steps, "join", lambda logged, addition, seq: logged)
    assert next(changed_runs(FIRST_VERSION))
