"""A report in format 2, as a function of a log, its inventory slices and its witnesses.

The builder and the verifier both call it.
"""

from collections.abc import Sequence
from typing import Any

from airlock_core.clock import rfc3339
from airlock_core.errors import BadInput
from audit.formats.terms import Terms, hash_of_seed
from audit.formats.v1 import context as v1_context
from audit.formats.v1.document import JobsOf, describe_audit, describe_evidence, opening_and_cut
from audit.formats.v1.sensitivity import count_families
from audit.formats.v2 import claims, context
from audit.formats.v2.counting import Counted, Counting
from audit.formats.v2.jobs import uploads_to_read
from audit.formats.v2.results import TypeResult
from audit.formats.v2.sorting.parts import SortedLog
from audit.formats.v2.sorting.stages import Piece
from audit.formats.v2.spot_check import SpotCheck, TypeCheck, check_draw, reader_of
from audit.formats.v2.sums import total_of
from evidence.formats.checkpoints import TreeHead
from evidence.formats.headers import Kind

FORMAT = "airlock-report/2"


def build_report(
    log: SortedLog, head: TreeHead, jobs_of: JobsOf, witnesses: Sequence[dict[str, Any]]
) -> dict[str, Any]:
    """Count the log, whose last entry must be the report's cut."""
    ledger = log.ledger
    opened, cut = opening_and_cut(ledger)
    terms, facts = Terms(**opened["facts"]), cut["facts"]
    if hash_of_seed(facts["seed"]) != terms.seed_hash:
        raise BadInput("the review sample's seed is not the one that the audit committed to")
    drawn = check_draw(ledger, terms)
    parts = log.with_jobs(terms, jobs_of)
    spot_check = SpotCheck(ledger, terms, drawn) if drawn else None
    foreign = set(facts["foreign_jobs"])
    counting = Counting(ledger, terms, review_seed=facts["seed"], foreign=foreign, spot_check=spot_check)
    families = count_families(ledger, terms, counting.rules.opinions)

    log.stages.run("counting", parts.count, lambda number: [Piece("counted", 0, counting.count(parts.load(number)))])
    counted = total_of(log.stages.read("counted"))

    tally, monitor = counted.tallies["planned"], ledger.facts_of(Kind.MONITOR_DEFINED)[0]
    checks = _checks(spot_check, terms, counted) if spot_check else {}
    results = [
        TypeResult(
            terms=terms,
            key=key,
            tally=tally,
            unexempted=counted.tallies.get("unexempted", tally),
            seeded=families[key],
            measured=facts.get("measured", {}).get(key),
            unmonitored=monitor["unmonitored"].get(key, ""),
            check=checks.get(key),
        ).as_json()
        for key in terms.keys
    ]
    uploads = [upload for _, upload in uploads_to_read(ledger, terms, ledger.fixed_size)]
    plan = {name: terms.spot_check[name] for name in ("runs", "flags", "canaries")} if terms.spot_check else None
    report = {
        "format": FORMAT,
        "version": facts["version"],
        "sample_data": bool(facts["sample_data"]),
        "issued_at": rfc3339(cut["time"]),
        "interim": cut["time"] < terms.end,
        "owner": facts["owner"],
        "audit": {**describe_audit(terms, opened, ledger), "spot_check": plan},
        "completeness": context.completeness_of(tally.totals, counting.setting),
        "results": results,
        "spot_check": spot_check.describe() if spot_check else None,
        "flag_readers": [
            {"kind": kind, "name": name} for kind, name in sorted({reader_of(*each) for each in ledger.flag_readers})
        ],
        "reconciliation": context.describe_reconciliation(tally.totals, ledger, counting.setting),
        "oversight": context.describe_oversight(tally, [each for own in families.values() for each in own.values()]),
        "by_label": v1_context.commonest_labels(tally.by_label, {k: tally.types[k].by_label for k in terms.keys}),
        "other_audits": v1_context.other_audits(ledger),
        "changes": v1_context.changes_since_last(ledger, cut, results),
        **describe_evidence(ledger, terms, head, uploads, witnesses),
    }
    report["pinned"]["monitor"]["accepted_tags"] = monitor.get("accepted_tags")
    report["pinned"]["monitor"] |= {name: monitor[name] for name in ("judge_settings", "detectors") if name in monitor}
    if report["changes"]:
        report["changes"]["arrived"]["runs"] = ledger.runs_since_last_report
    report["limits"] = claims.limits(terms, report)
    for result in results:
        result["claim"] = claims.claim(result, terms, report)
    return {**report, "assumptions": claims.assumptions(terms, report)}


def _checks(spot_check: SpotCheck, terms: Terms, counted: Counted) -> dict[str, TypeCheck]:
    frame = counted.frames["fixed"]
    canaries = spot_check.check_items(frame)
    return {key: spot_check.count(key, frame, counted.changes, canaries) for key in terms.monitored_keys}
