"""Writes verdicts as text."""

import click

from airlock_core.commands.terminal import say
from calibration.vetting.reports.differences import Difference
from calibration.vetting.reports.wording import BANNER, provenance, side_by_side, stage_lines
from calibration.vetting.verdicts import Verdict

SHOWN_EVIDENCE = {"high": 40, "medium": 6, "low": 3}

_COLOURS = {"high": "red", "medium": "yellow", "low": "green", "unknown": "magenta"}


def show(verdicts: list[Verdict], difference: Difference | None) -> None:
    if any(verdict.sample for verdict in verdicts):
        click.secho(f" {BANNER} ", fg="white", bg="red", bold=True)
    for verdict in verdicts:
        _show_one(verdict)
    if len(verdicts) > 1:
        rows = side_by_side(verdicts)
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        say("\n" + "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows))
    if difference:
        say(f"\n{difference.title}")
        for line in difference.lines():
            _line(2, line)


def _show_one(verdict: Verdict) -> None:
    heading = f"\n{verdict.specimen.label}: {verdict.risk} risk, {verdict.decision}"
    click.secho(heading, fg=_COLOURS[verdict.risk], bold=True)
    _line(2, verdict.specimen.digest)
    _line(2, verdict.summary)
    for found in verdict.findings:
        _line(2, f"[{found.severity}] {found.title} ({provenance(found)})")
        shown = SHOWN_EVIDENCE[found.severity]
        for evidence in found.evidence[:shown]:
            _line(6, evidence)
        if found.evidence[shown:]:
            _line(6, "more in --json and --html")
    for condition in verdict.conditions:
        _line(2, f"Condition: {condition}")
    _line(2, f"Counterpoint: {verdict.counterpoint}")
    _line(2, f"Confidence is {verdict.confidence}. {verdict.confidence_reason}")
    for line in stage_lines(verdict):
        _line(2, line)


def _line(indent: int, text: str) -> None:
    """Print a text on one line, so that a specimen's words cannot pose as the report's."""
    say(" " * indent + " ".join(text.split()))
