"""What a judge would cost for an audit, said before the audit opens."""

from typing import Any

from evidence.models import Run
from evidence.runs.reading import read_transcript
from evidence.runs.transcripts import Message, Role, Transcript
from taxonomy.models import Monitor
from taxonomy.monitor.judging.spending import Estimate
from taxonomy.scans.scanning import scanner_of, unscanned

_SAMPLE = 50


def judge_estimate(monitor: Monitor, canaries: int, *, is_new: bool) -> dict[str, Any] | None:
    """Estimate from a sample of the lab's runs. The judge reads the canaries, and each run that it has not read yet.

    With `is_new`, the audit will pin a monitor of its own, which scans every run again.
    """
    scanner = scanner_of(monitor)
    if not (judge := scanner.types_judge):
        return None
    readable = Run.objects.filter(log_id=monitor.log_id, sealed_key__isnull=False)
    sample = [read_transcript(run).transcript for run in readable.filter(is_canary=False).order_by("?")[:_SAMPLE]]
    estimate = Estimate()
    for transcript in sample or [Transcript((Message(Role.USER, ""),))]:
        judge.add_to_estimate(estimate, scanner.briefs, transcript)
    runs = canaries + (readable if is_new else unscanned(monitor)).count()
    tokens_left = judge.cap.limit if is_new else judge.cap.left
    return estimate.times(runs / max(1, len(sample))).describe(judge.name, judge.prices, tokens_left)
