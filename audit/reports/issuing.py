"""Issuing a report's versions. One that is built never changes; it can be withdrawn, but not removed."""

import io
import json
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import Any

from django.conf import settings
from django.db.models import QuerySet

from airlock_core.crypto import blobs
from airlock_core.errors import AirlockError, BadInput, Conflict
from airlock_core.operations.task_queue import enqueue
from airlock_core.tenants.access import Actor, one_of
from airlock_core.tenants.quotas import Quota, charge
from audit.discrepancies.preview import foreign_jobs
from audit.formats.v1.context import summary_of
from audit.formats.v2.document import FORMAT, build_report
from audit.formats.v2.jobs import uploads_to_read
from audit.formats.v2.ledger import Ledger
from audit.formats.v2.sorting import parts
from audit.formats.v2.sorting.parts import SortedLog
from audit.lifecycle import audits
from audit.lifecycle.counting import jobs_from, names_of_jobs, stored_slice
from audit.lifecycle.outlook import measured_counts
from audit.models import Audit, Report, SharedClaims, SpotCheck
from audit.reports import bundles
from audit.reports.cosignatures import describe_witness
from audit.reports.envelopes import REPORT_PREDICATE, sign_statement
from audit.reports.rendering import as_csv, as_html
from audit.reports.sharing_work import AlreadyBuilt, SharedStages, drop_needless_pieces
from audit.spot_checks import drawing
from calibration.canaries.campaigns import owed_to_report, reveal
from evidence.formats.checkpoints import TreeHead
from evidence.formats.headers import Header, Kind
from evidence.formats.notes import Note, b64
from evidence.log.appending import appending
from evidence.log.proofs import chain_at, consistency_proof, root_at
from evidence.log.reading import key_that_signed, pages
from evidence.log.signing import checkpoint_of
from evidence.models import Log
from evidence.runs.erasure import release_period
from evidence.witnesses.cosignatures import gather_cosignatures
from taxonomy.event_types.versions import taxonomy_of

MAX_VERSIONS = 1000
_SUMMARISED = ("event_type", "name", "claim", "assurance", "flagged_is_limit", "confidence", "method")
_being_built: dict[int, object] = {}


def access_report(actor: Actor, audit_id: str, version: int) -> Report:
    reports = audits.access_audit(actor, audit_id).reports.select_related("audit__log")
    return one_of(reports, "version of this report", version=version)


def unbuilt() -> QuerySet[Report]:
    return Report.objects.filter(bundle=None, error="")


def request_report(actor: Actor, audit: Audit, reason: str) -> Report:
    with appending(audit.log_id):
        version = audit.reports.count() + 1
        if version > MAX_VERSIONS:
            raise Conflict(f"An audit may have at most {MAX_VERSIONS:,} versions of its report.", code="too-many")
        charge(actor.organisation.pk, Quota.REPORTS)
        enqueue("audit.tasks.build_reports", audit.id)
        return audit.reports.create(version=version, reason=reason, requested_by=actor.name)


def build_waiting(audit_id: str) -> None:
    """Build an audit's waiting reports in order.

    A build that was cut off starts again from the same entries, and so gives the same report.
    """
    while report := unbuilt().filter(audit=audit_id).order_by("version").first():
        if report.size is None:
            audits.advance(report.audit, closing=True)
            for check in drawing.unlisted().filter(audit=audit_id):
                drawing.list_items(check)
            _cut(report)
            continue
        try:
            with _one_thread_a_process(report), suppress(AlreadyBuilt):
                _build(Report.objects.select_related("audit__log").get(pk=report.pk))
        except AirlockError as error:
            Report.objects.filter(pk=report.pk).update(error=f"This version cannot be built: {error.detail}")
        drop_needless_pieces()


def _cut(report: Report) -> None:
    """Reveal the canaries, and mark the entry at which this version stops counting."""
    audit, terms = report.audit, audits.terms_of(report.audit)
    foreign = foreign_jobs(audit.log, terms.start, terms.end)
    measured = measured_counts(terms, taxonomy_of(audit.monitor.version))
    with appending(audit.log_id) as log:
        is_being_drawn = drawing.unlisted().filter(audit=audit).exists()
        if is_being_drawn or not Report.objects.filter(pk=report.pk, size=None).exists():
            return
        reveal(log, owed_to_report(log, audit.id, terms.start, terms.end, names_of_jobs(audit.log, terms)))
        drawing.reveal_hosts(log, audit)
        facts = {"audit": audit.id, "version": report.version, "reason": report.reason, "by": report.requested_by}
        about = {"owner": settings.AIRLOCK_OWNER, "sample_data": int(settings.AIRLOCK_SAMPLE_DATA)}
        log.append(
            Kind.REPORT_CUT, {**facts, **about, "seed": audit.seed, "foreign_jobs": foreign, "measured": measured}
        )
        Report.objects.filter(pk=report.pk).update(size=checkpoint_of(log).size)
        if log.time >= terms.end:
            Audit.objects.filter(pk=audit.pk).update(is_open=False)
            release_period(audits.retention_holder(audit.id))


def _build(report: Report) -> None:
    audit = report.audit
    with tempfile.TemporaryFile() as archive:
        with closing(bundles.BundleWriter(archive)) as bundle:
            document, encoded = _write_bundle(bundle, report)
        archive.seek(0)
        files = {"document": encoded, "page": as_html(document).encode(), "table": as_csv(document).encode()}
        stored = {
            "bundle": blobs.store(archive),
            **{name: blobs.store(io.BytesIO(content)) for name, content in files.items()},
        }
    results = document["results"]
    summary = {
        **{name: document[name] for name in ("completeness", "issued_at")},
        "unlogged_is_estimate": bool(document["reconciliation"]["unlogged_estimated"]),
        "results": [{name: result[name] for name in (*_SUMMARISED, *summary_of(result))} for result in results],
    }
    with appending(audit.log_id) as log:
        if unbuilt().filter(pk=report.pk).update(summary=summary, **stored):
            blobs.keep(*stored.values())
            facts = {
                "audit": audit.id,
                "version": report.version,
                "size": report.size,
                "sha256": stored["document"].sha256,
            }
            log.append(
                Kind.REPORT_ISSUED,
                {**facts, "results": {result["event_type"]: summary_of(result) for result in results}},
            )


def _write_bundle(bundle: bundles.BundleWriter, report: Report) -> tuple[dict[str, Any], bytes]:
    audit, size = report.audit, report.size or 0
    log, terms = audit.log, audits.terms_of(audit)
    checkpoint = log.checkpoints.get(size=size).note
    head, cosigned = TreeHead.of(Note.parse(checkpoint)), _cosignatures(log, size)
    if root_at(log, size) != head.root:
        raise BadInput("the log's entries do not give the root of its checkpoint")
    read = _sorted_log(report)
    # Other workers go on to the inventories meanwhile, each of which only one worker can read.
    bundle.add(bundles.LOG, (b"".join(leaf + b"\n" for (leaf,) in rows) for rows in pages(log.pk, 0, size)))
    for _, upload in uploads_to_read(read.ledger, terms, read.ledger.fixed_size):
        bundle.add(name := bundles.inventory_member(upload["upload"]), blobs.chunks(stored_slice(log, upload).rows))
        if bundle.digests[name] != upload["sha256"]:
            raise BadInput(f"the stored inventory {upload['upload']} is not the one that the log names")
    witnesses = []
    for word in list(cosigned):
        try:
            witnesses.append(describe_witness(word, head))
        except BadInput:
            cosigned.remove(word)  # it saw another history, so it does not vouch for this one
    document = build_report(read, head, jobs_from(log), witnesses)
    encoded = json.dumps(document, indent=1).encode() + b"\n"
    bundle.add(bundles.REPORT, [encoded])
    bundle.add(bundles.CHECKPOINT, [checkpoint.encode()])
    bundle.add(bundles.WITNESSES, [json.dumps(cosigned).encode()])
    predicate = {"format": FORMAT, "audit": audit.id, "version": document["version"], "monitor": terms.monitor}
    predicate["fixed_size"] = read.ledger.fixed_size
    bundle.add(
        bundles.ENVELOPE,
        [sign_statement(key_that_signed(log, checkpoint), bundle.digests, REPORT_PREDICATE, predicate)],
    )
    return document, encoded


def _sorted_log(report: Report) -> SortedLog:
    audit, size = report.audit, report.size or 0
    drawn = SpotCheck.objects.filter(audit=audit, drawn_seq__lt=size).values_list("fixed_size", flat=True)
    ledger = Ledger(audit.id, audits.terms_of(audit).monitor, fixed_size=drawn.first() or 0)
    stages = SharedStages(report) if size > parts.ENTRIES_A_SEGMENT else None
    return SortedLog(ledger, size, partial(_checked_headers, audit.log_id), stages)


def _checked_headers(log_id: int, start: int, end: int) -> Iterator[Header]:
    """Yield a stretch of headers, checking them, since the service signs no report on a log that would not verify.

    Each stretch must lead from the stored tree at its start to the stored tree at its end, so that all give the root.
    """
    chain = chain_at(log_id, start)
    for rows in pages(log_id, start, end):
        yield from chain.extend([leaf for (leaf,) in rows])
    if not chain.is_at(chain_at(log_id, end)):
        raise BadInput("the log's entries do not give the root of its checkpoint")


def large_unbuilt() -> QuerySet[Report]:
    return unbuilt().filter(size__gt=parts.ENTRIES_A_SEGMENT)


def help_to_build(report_id: int) -> None:
    """Do tasks of a report that another worker is building. That one meets any fault itself, and records it."""
    report = large_unbuilt().select_related("audit__log").filter(pk=report_id).first()
    if report is None:
        return
    with _one_thread_a_process(report) as is_alone, suppress(AlreadyBuilt, AirlockError):
        if is_alone:
            log = report.audit.log
            head = TreeHead.of(Note.parse(log.checkpoints.get(size=report.size or 0).note))
            build_report(_sorted_log(report), head, jobs_from(log), [])


@contextmanager
def _one_thread_a_process(report: Report) -> Iterator[bool]:
    """Yield whether this is the only thread of the process that is building the report.

    A second thread would take more memory, and no less time.
    """
    mark = object()
    try:
        yield _being_built.setdefault(report.pk, mark) is mark
    finally:
        if _being_built.get(report.pk) is mark:
            del _being_built[report.pk]


def _cosignatures(log: Log, size: int) -> list[dict[str, Any]]:
    witnesses = gather_cosignatures(log.pk, size)
    log.refresh_from_db()
    return [
        {"key": w.key, "note": w.note, "proof": [b64(node) for node in consistency_proof(log, *sorted((w.size, size)))]}
        for w in witnesses
        if w.size <= log.size
    ]


def _require_built(report: Report) -> None:
    if report.bundle_id is None:
        raise Conflict("This version is not built yet.", code="not-built")


def withdraw(actor: Actor, report: Report, reason: str) -> Report:
    _require_built(report)
    with appending(report.audit.log_id) as log:
        if Report.objects.filter(pk=report.pk, withdrawn="").update(withdrawn=reason):
            SharedClaims.objects.filter(report_key=report.pk).update(withdrawn=True)
            log.append(
                Kind.REPORT_WITHDRAWN,
                {"audit": report.audit_id, "version": report.version, "reason": reason, "by": actor.name},
            )
    return Report.objects.get(pk=report.pk)


def release(report: Report) -> Report:
    """Let consortium staff see this version's claims, on the lab's behalf."""
    _require_built(report)
    Report.objects.filter(pk=report.pk).update(released=True)
    return Report.objects.get(pk=report.pk)
