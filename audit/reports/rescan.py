"""An auditor's own rescan: the pinned monitor, run here on runs whose payloads are checked against a verified log."""

import secrets
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import orjson

from airlock_core.client import Client
from airlock_core.errors import BadInput
from airlock_core.tools.tags import Tag
from audit.formats.v1.ledger import Ledger
from audit.reports import bundles
from audit.reports.bundles import Bundle
from evidence.formats.headers import CONTENT_KINDS, Header, Kind, payload_hash
from evidence.formats.notes import from_b64
from evidence.formats.steps import Opened
from evidence.log.payloads import value_of
from taxonomy.event_types.definitions import parse_taxonomy
from taxonomy.event_types.documents import digest_of
from taxonomy.monitor.added.documents import detector_of, load_detector
from taxonomy.monitor.added.interface import AddedDetector
from taxonomy.monitor.judging.settings import pinned_judge
from taxonomy.monitor.releases import RUNNABLE_VERSIONS
from taxonomy.monitor.scanner import MONITOR_VERSION, Scanner
from taxonomy.scans.guarding import GuardedScanner, for_audits


@dataclass
class Rescan:
    report_sha256: str
    population: int
    sampled: int = 0
    compared: int = 0
    erased: int = 0
    problems: list[str] = field(default_factory=list)


def rescan(
    client: Client,
    bundle: Bundle,
    report: dict[str, Any],
    ledger: Ledger,
    sample: int,
    detector_files: Collection[Path] = (),
) -> Rescan:
    """Scan a sample of runs again, and compare the flags with the log's.

    The sample is drawn here, from every run that the pinned monitor scanned, canaries included.
    """
    scanner, keys = (
        _pinned_scanner(client, ledger, detector_files),
        [result["event_type"] for result in report["results"]],
    )
    scanned = _scanned_runs(bundle, ledger.monitor)
    outcome = Rescan(bundle.digest(bundles.REPORT), len(scanned))
    for run, headers in _headers_of(
        bundle, set(secrets.SystemRandom().sample(scanned, min(sample, len(scanned))))
    ).items():
        outcome.sampled += 1
        served = client.get(f"/logs/{report['audit']['lab']}/runs/{run}")["results"]
        if any(entry["kind"] == Kind.RUN_ERASED for entry in served):
            outcome.erased += 1
            continue
        salted = {entry["seq"]: from_b64(entry["salted_payload"] or "") for entry in served}
        content = [header for header in headers if header["kind"] in CONTENT_KINDS]
        if wrong := [
            header["seq"] for header in content if payload_hash(salted.get(header["seq"], b"")) != header.get("payload")
        ]:
            outcome.problems.append(f"run {run}: the payload of entry {wrong[0]} does not match its logged hash")
            continue
        result, _ = scanner.scan([Opened(header, value_of(salted[header["seq"]])) for header in content])
        logged = [h["facts"] for h in headers if h["kind"] == Kind.SCAN and h["facts"]["monitor"] == ledger.monitor][-1]
        if failed := [key for key in keys if key in result.failures and key not in logged.get("failed", ())]:
            raise BadInput(f"The scan of run {run} failed here, so it cannot be compared: {result.failures[failed[0]]}")
        outcome.compared += 1
        found = {flag.event_type for flag in result.flags}
        for key in keys:
            if key not in logged.get("failed", ()) and (key in found) != (key in logged.get("flags", ())):
                outcome.problems.append(
                    f"run {run}: {key} is flagged "
                    f"{'here but not in the log' if key in found else 'in the log but not here'}"
                )
    return outcome


def _pinned_scanner(client: Client, ledger: Ledger, detector_files: Collection[Path]) -> GuardedScanner:
    (pinned,) = ledger.facts_of(Kind.MONITOR_DEFINED)
    if pinned["code"] not in RUNNABLE_VERSIONS:
        raise BadInput(
            f"The audit pinned the monitor {pinned['code']}, and this release has {MONITOR_VERSION}. Install that one."
        )
    judge = pinned_judge(pinned)
    document = client.get(f"/taxonomy/versions/{pinned['taxonomy']}.json")
    if digest_of(document) != pinned["taxonomy_digest"]:
        raise BadInput("The taxonomy that the service gives is not the one that the audit pinned.")
    tags = {tool: frozenset(map(Tag, tags)) for tool, tags in pinned["tags"].items()}
    with_tags = partial(Scanner, parse_taxonomy(document))
    given = {detector.digest: detector for detector in map(load_detector, detector_files)}
    added = [for_audits(given.get(each["digest"]) or _fetched(client, each)) for each in pinned.get("detectors", ())]
    return GuardedScanner(with_tags(tags, judge, added), tags, pinned.get("accepted_tags"), with_tags)


def _fetched(client: Client, pinned: dict[str, str]) -> AddedDetector:
    detector = detector_of(client.get(f"/detectors/{pinned['id']}"))
    if detector.digest != pinned["digest"]:
        raise BadInput(f"The detector {pinned['name']} that the service gives is not the one that the audit pinned.")
    return detector


def _scanned_runs(bundle: Bundle, monitor: int) -> list[str]:
    """List the runs that this monitor has scanned to their end."""
    unscanned: dict[str, int] = {}
    scanned: set[str] = set()
    for header in map(orjson.loads, bundle.lines(bundles.LOG)):
        run, facts = header.get("run"), header["facts"]
        if run and header["kind"] in CONTENT_KINDS:
            unscanned[run] = header["seq"]
            scanned.discard(run)
        elif header["kind"] == Kind.SCAN and facts["monitor"] == monitor and facts["through"] == unscanned.get(run):
            scanned.add(run)
    return sorted(scanned)


def _headers_of(bundle: Bundle, runs: Collection[str]) -> dict[str, list[Header]]:
    found = defaultdict(list)
    for header in map(orjson.loads, bundle.lines(bundles.LOG)):
        if header.get("run") in runs:
            found[header["run"]].append(header)
    return found
