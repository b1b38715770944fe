"""A report, as a function of a log, its inventory slices and its witnesses.

The builder and the verifier both call it.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from airlock_core.clock import rfc3339
from airlock_core.errors import BadInput
from audit.formats.terms import Terms, hash_of_seed
from audit.formats.v1 import claims, context
from audit.formats.v1.coverage import uploads_for
from audit.formats.v1.job_book import JobBook
from audit.formats.v1.ledger import Ledger
from audit.formats.v1.opinions import Opinions
from audit.formats.v1.reconcile import reconcile
from audit.formats.v1.results import Results
from audit.formats.v1.sensitivity import count_families
from audit.formats.v1.tally import Tally
from audit.inventories.jobs import Job
from evidence.formats.checkpoints import TreeHead
from evidence.formats.headers import Facts, Header, Kind
from evidence.formats.notes import b64

FORMAT = "airlock-report/1"

JobsOf = Callable[[Facts], Iterable[Job]]
"""Gives the jobs in the slice that an inventory entry names."""


def job_book(ledger: Ledger, terms: Terms, jobs_of: JobsOf) -> JobBook:
    return JobBook((upload["provider"], jobs_of(upload)) for upload in uploads_for(ledger, terms.start, terms.end))


def build_report(
    ledger: Ledger, head: TreeHead, jobs_of: JobsOf, witnesses: Sequence[dict[str, Any]]
) -> dict[str, Any]:
    """Build a report from the ledger. The ledger's last entry must be the report's cut."""
    opened, cut = opening_and_cut(ledger)
    terms, facts = Terms(**opened["facts"]), cut["facts"]
    if terms.least_format > 1:
        raise BadInput("this audit was opened under the rules of a later format, so format 1 cannot report it")
    if hash_of_seed(facts["seed"]) != terms.seed_hash:
        raise BadInput("the review sample's seed is not the one that the audit committed to")
    book, foreign = job_book(ledger, terms, jobs_of), set(facts["foreign_jobs"])
    outcome = reconcile(ledger, book, terms, foreign=foreign)
    reconciliation = context.describe_reconciliation(outcome, ledger, terms)
    tally = unexempted = Tally(outcome, terms)
    if reconciliation["jobs_left_out"]:
        unexempted = Tally(reconcile(ledger, book, terms, foreign=foreign, exempting=False), terms)
    monitor, opinions = ledger.facts_of(Kind.MONITOR_DEFINED)[0], Opinions(ledger)
    families = count_families(ledger, terms, opinions)
    counting = Results(terms, tally, unexempted, opinions, families, monitor["unmonitored"], facts["seed"])
    found = {key: counting.of(key) for key in terms.keys}
    results, standing = [result for result, _ in found.values()], {key: runs for key, (_, runs) in found.items()}
    counted = [*outcome.counted, *outcome.beyond_counted({run.id for runs in standing.values() for run in runs})]
    uploads = outcome.coverage.uploads
    report = {
        "format": FORMAT,
        "version": facts["version"],
        "sample_data": bool(facts["sample_data"]),
        "issued_at": rfc3339(cut["time"]),
        "interim": cut["time"] < terms.end,
        "owner": facts["owner"],
        "audit": describe_audit(terms, opened, ledger),
        "completeness": outcome.completeness,
        "results": results,
        "reconciliation": reconciliation,
        "oversight": context.describe_oversight(
            counted, outcome.unlogged, ledger, [f for t in families.values() for f in t.values()]
        ),
        "by_label": context.by_label(counted, standing),
        "other_audits": context.other_audits(ledger),
        "changes": context.changes_since_last(ledger, cut, results),
        **describe_evidence(ledger, terms, head, uploads, witnesses),
    }
    for result in results:
        result["claim"] = claims.claim(result, terms, report)
    return {**report, "assumptions": claims.assumptions(terms, report)}


def describe_evidence(
    ledger: Ledger, terms: Terms, head: TreeHead, uploads: Sequence[Facts], witnesses: Sequence[dict[str, Any]]
) -> dict[str, Any]:
    """Give a report's `checks` and `pinned`: what it was counted from, and who vouches for that."""
    monitor = ledger.facts_of(Kind.MONITOR_DEFINED)[0]
    return {
        "checks": {
            "witnesses": list(witnesses),
            "inventories_signed": sum("signature" in upload for upload in uploads),
            "rollbacks": len(ledger.kept[Kind.LOG_ROLLED_BACK]),
        },
        "pinned": {
            "taxonomy": {"version": monitor["taxonomy"], "digest": monitor["taxonomy_digest"]},
            "monitor": {
                "entry": terms.monitor,
                "code": monitor["code"],
                "judge": monitor["judge"],
                "tagged_tools": len(monitor["tags"]),
            },
            "checkpoint": {"origin": head.origin, "size": head.size, "root": b64(head.root)},
            "inventories": [describe_upload(upload) for upload in uploads],
        },
    }


def opening_and_cut(ledger: Ledger) -> tuple[Header, Header]:
    openings = [header for header in ledger.kept[Kind.AUDIT_OPENED] if header["facts"]["audit"] == ledger.audit]
    cuts = [header for header in ledger.kept[Kind.REPORT_CUT] if header["facts"]["audit"] == ledger.audit]
    if len(openings) != 1 or openings[0]["facts"]["monitor"] != ledger.monitor:
        raise BadInput("the log does not open this audit, once, with the monitor that the report names")
    if not cuts or cuts[-1]["seq"] != ledger.size - 1 or cuts[-1]["facts"]["version"] != len(cuts):
        raise BadInput("the log does not end with the entry that cuts this version of the report")
    return openings[0], cuts[-1]


def describe_audit(terms: Terms, opened: Header, ledger: Ledger) -> dict[str, Any]:
    return {
        "id": terms.audit,
        "lab": ledger.facts_of(Kind.LOG_OPENED)[0]["name"],
        **{"start": rfc3339(terms.start), "end": rfc3339(terms.end), "opened_at": rfc3339(opened["time"])},
        **{
            name: getattr(terms, name)
            for name in ("auditor", "labels", "scope", "method", "unit", "campaign", "spent_sets")
        },
        "confidence": float(terms.confidence),
        "review_sample": terms.review_sample or None,
    }


def describe_upload(upload: Facts) -> dict[str, Any]:
    return {
        **{name: upload[name] for name in ("upload", "provider", "sha256", "jobs", "unassigned_jobs", "notices")},
        **{"start": rfc3339(upload["start"]), "end": rfc3339(upload["end"])},
        **{"supersedes": upload.get("supersedes"), "signed_by": upload.get("key")},
    }
