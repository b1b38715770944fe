"""Writes each verdict as an evaluation case, in a JSON Lines file."""

import json
from datetime import UTC, datetime
from pathlib import Path

from calibration.vetting.verdicts import Verdict


def scores(verdict: Verdict) -> dict[str, bool]:
    """Score a verdict.

    A counterpoint must be about this specimen, and a finding must come from a stage that really ran.
    """
    ran = {source for source, stage in verdict.stages.items() if stage.status in ("done", "incomplete")}
    return {
        "counterpoint_stated": verdict.specimen.name in verdict.counterpoint,
        "provenance_on_every_finding": all(set(found.seen_by) <= ran for found in verdict.findings),
    }


def append_case(file: Path, verdict: Verdict) -> None:
    document = verdict.model_dump(mode="json")
    time = datetime.now(UTC).isoformat(timespec="seconds")
    case = {"time": time, "input": document["specimen"], "output": document, "scores": scores(verdict)}
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("ab", buffering=0) as stream:  # one write, so that two commands cannot mix their lines
        stream.write(json.dumps(case).encode() + b"\n")
