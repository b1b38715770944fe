"""Finds what changed between the verdicts on two versions of a tool."""

import re

from calibration.vetting.verdicts import SOURCES, Record, Verdict


class Difference(Record):
    """Holds the changes between two verdicts.

    `unchecked` was seen before, by a stage that was not whole this time: it may still be there.
    """

    title: str
    added: list[str]
    removed: list[str]
    unchecked: list[str]

    def lines(self) -> list[str]:
        marked = (("new", self.added), ("gone", self.removed), ("not checked again", self.unchecked))
        return [f"{mark}: {line}" for mark, lines in marked for line in lines] or ["No finding differs."]


def compare(old: Verdict, new: Verdict) -> Difference:
    before, after = _observations(old), _observations(new)
    whole = {source for source in SOURCES if not new.stages[source].gaps}
    lost = [line for line in before if line not in after]
    return Difference(
        title=f"{old.specimen.label} ({old.risk}) to {new.specimen.label} ({new.risk})",
        added=[line for line in after if line not in before],
        removed=[line for line in lost if before[line] <= whole],
        unchecked=[line for line in lost if not before[line] <= whole],
    )


def _observations(verdict: Verdict) -> dict[str, set[str]]:
    return {
        f"{found.kind} ({found.severity}): {re.sub(r', line [0-9]+:', ':', evidence)}": set(found.seen_by)
        for found in verdict.findings
        for evidence in found.evidence
    }
