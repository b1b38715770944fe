"""What a lab is shown of its runs, joined from the log, the broker and the monitor."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from airlock_core import clock
from airlock_core.console.members import names_of
from airlock_core.tenants.access import Actor
from evidence.formats.headers import Kind
from evidence.formats.model_turns import History
from evidence.formats.steps import Opened
from evidence.models import Run
from evidence.runs.reading import read_transcript, step_cited
from evidence.runs.timeline import lines_of
from taxonomy.models import RunFlag
from taxonomy.monitor.language.decoding import hidden_texts
from taxonomy.scans.flags import own_flags
from taxonomy.scans.scanning import current_monitor

_RULINGS = (Kind.HOLD_DECIDED, Kind.PLAN_DECIDED)


@dataclass(frozen=True)
class Scanned:
    run: Run
    flags: list[RunFlag]
    doubt: str
    """Why the absence of a flag says nothing. Empty only if today's monitor has read the whole run."""


def with_scans(actor: Actor, runs: Sequence[Run]) -> list[Scanned]:
    if not runs:
        return []
    scans = {scan.run_id: scan for scan in current_monitor(runs[0].log_id).scans.filter(run__in=runs)}
    flags = defaultdict(list)
    for flag in own_flags(actor).filter(pk__in=RunFlag.objects.filter(run__in=runs).values("pk")):
        flags[flag.run_id].append(flag)

    def doubt(run: Run) -> str:
        scan = scans.get(run.id)
        if scan is None or scan.through != run.content_seq:
            return "not scanned"
        return "scan failed" if scan.failures else ""

    return [Scanned(run, flags[run.id], doubt(run)) for run in runs]


def timeline_of(actor: Actor, run: Run, entries: Sequence[Opened], findings: list[dict[str, Any]]) -> list[dict]:
    """Return each step of a run with the decision on it, and point each citation at its step's present place."""
    transcript, seqs = read_transcript(run)
    citations = [citation for finding in findings for citation in finding["citations"]]
    for citation in citations:
        citation["step"] = step_cited(citation, seqs)
    by_seq = {entry.header["seq"]: entry for entry in entries}
    decided = [{**header["facts"], **(payload or {})} for header, payload in entries if header["kind"] in _RULINGS]
    names = names_of(actor.organisation, [ruling["by"] for ruling in decided])
    rulings = {r.get("call") or r["plan"]: {**r, "by": names[r["by"]]} for r in decided}
    rows = []
    lines = lines_of(transcript.steps, [(c["step"], c["text"]) for c in citations], hidden_texts)
    for line, seq in zip(lines, seqs, strict=True):
        header, payload = by_seq[seq]
        facts, row = header["facts"], dict[str, Any](line=line)
        if facts.get("history") not in (None, History.FIRST, History.CONTINUED):
            row["history"] = facts["history"]
        if "call" in facts or "plan" in facts:
            row |= {"facts": facts, "time": clock.rfc3339(header["time"])[11:19]}
        if "decision" in facts:
            row |= {"reason": payload.get("reason"), "ruling": rulings.get(facts.get("call") or facts["plan"])}
        rows.append(row)
    return rows
