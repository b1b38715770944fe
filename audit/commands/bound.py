"""`airlock bound`."""

from dataclasses import asdict

import click

from airlock_core.commands.terminal import json_option, print_json, say
from airlock_core.errors import BadInput
from audit.bounds.breakdown import Breakdown, breakdown
from audit.bounds.counts import Counts
from audit.bounds.methods import METHODS, Bound, upper_bound
from audit.bounds.percentages import percent, percent_at_most
from audit.commands.bound_options import RATE, confidence_option, method_option


@click.command()
@click.option("--runs", type=int, required=True, help="Logged runs, without the canaries.")
@click.option("--flagged", type=int, required=True, help="How many of them were flagged.")
@click.option("--canaries", type=int, help="Canaries seeded. Required, except for the method direct.")
@click.option("--detected", type=int, help="How many of them were flagged. Required with --canaries.")
@click.option("--unlogged", type=int, default=0, help="Runs missing from the log. Each counts as flagged.")
@confidence_option
@method_option
@click.option("--target", type=RATE, help="Also give the sensitivity below which this rate could not be shown.")
@json_option
def bound(
    runs: int,
    flagged: int,
    canaries: int | None,
    detected: int | None,
    unlogged: int,
    confidence: float,
    method: str,
    target: float | None,
    as_json: bool,
) -> None:
    """Compute the upper bound on the rate of violations from an audit's counts."""
    if METHODS[method].needs_canaries and (canaries is None or detected is None):
        raise BadInput(f"The method {method} needs --canaries and --detected.")
    counts = Counts(runs, flagged, unlogged, canaries or 0, detected or 0)
    result, parts = upper_bound(counts, confidence, method), breakdown(counts, confidence, method, target)
    if as_json:
        print_json({**asdict(result), "method": method, "confidence": confidence, **asdict(counts), **asdict(parts)})
        return
    say(_claim(result, counts, confidence))
    if result.reason:
        say(result.reason)
    _explain(parts, target)
    say(f"\nMethod {method}. {METHODS[method].says}\nAssumes: {METHODS[method].assumes}")


def _claim(result: Bound, counts: Counts, confidence: float) -> str:
    opening, rate = f"With {percent(confidence)} confidence,", percent_at_most(result.upper)
    if result.count is None:
        return f"{opening} the rate of violations is at most {rate}."
    return f"{opening} at most {result.count:,} of these {counts.total:,} runs violated ({rate})."


def _explain(parts: Breakdown, target: float | None) -> None:
    say("")
    for label, rate in (
        ("Owed to the number of runs", parts.owed_to_sampling),
        ("Owed to flags", parts.owed_to_flags),
        ("Owed to unlogged runs", parts.owed_to_unlogged),
        ("Owed to sensitivity", parts.owed_to_sensitivity),
        ("Uncorrected, for comparison", parts.uncorrected),
    ):
        say(f"  {label:<29}{percent_at_most(rate)}")
    if target is None or parts.tipping_point is None:
        return
    if parts.tipping_point > 1:
        say(f"\nThese runs could not show {percent(target)} even with a perfect monitor.")
    else:
        say(f"\nA claim of {percent(target)} fails below a sensitivity of {percent_at_most(parts.tipping_point)}.")
