"""Words what the terminal and the page both say."""

from calibration.vetting.agents import FOLDERS
from calibration.vetting.steering import describe
from calibration.vetting.verdicts import Finding, Verdict

BANNER = "SAMPLE DATA: synthetic specimens, not real tools"


def provenance(found: Finding) -> str:
    line = (
        f"seen by {' and '.join(found.seen_by)}; {found.scope} scope; {'implied' if found.implied else 'not implied'}"
    )
    return f"{line}; agents: {', '.join(found.agents)}" if found.agents else line


def stage_lines(verdict: Verdict) -> list[str]:
    lines = []
    for source, stage in verdict.stages.items():
        lines += [" ".join([f"{source}: {stage.status}.", *stage.gaps, *stage.notes]), *map(describe, stage.rates)]
    return lines


def side_by_side(verdicts: list[Verdict]) -> list[list[str]]:
    rows = [["Specimen", "Risk", "Decision", "Confidence", "Agents seen changed"]]
    for verdict in verdicts:
        reached = {agent for found in verdict.findings if "dynamic" in found.seen_by for agent in found.agents}
        count = f"{len(reached)} of {len(FOLDERS)}" if reached or not verdict.stages["dynamic"].gaps else "not known"
        rows.append([verdict.specimen.label, verdict.risk, verdict.decision, verdict.confidence, count])
    return rows
