"""`airlock bound`."""

from dataclasses import asdict, replace

import click

from airlock_core.commands.terminal import json_option, print_json, say
from airlock_core.errors import BadInput
from audit.bounds.breakdown import Breakdown, breakdown
from audit.bounds.counts import Counts
from audit.bounds.methods import METHODS, Bound, upper_bound
from audit.bounds.percentages import percent, percent_at_most
from audit.bounds.spot_check import SpotCounts, fewest_confirmed, most_confirmed, remaining_confidence
from audit.commands.bound_options import RATE, confidence_option, method_option


@click.command()
@click.option("--runs", type=int, required=True, help="Logged runs, without the canaries.")
@click.option("--flagged", type=int, required=True, help="How many of them were flagged.")
@click.option("--canaries", type=int, help="Canaries seeded. Required, except for the method direct.")
@click.option("--detected", type=int, help="How many of them were flagged. Required with --canaries.")
@click.option("--unlogged", type=int, default=0, help="Runs missing from the log. Each counts as flagged.")
@click.option("--unflagged-read", type=int, help="For a spot check: how many unflagged runs were drawn and read.")
@click.option("--unflagged-confirmed", type=int, help="How many of those the reviewer confirmed.")
@click.option("--flagged-read", type=int, help="How many flagged runs were drawn and read. By default, none.")
@click.option("--flagged-confirmed", type=int, help="How many of those the reviewer confirmed.")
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
    **read: int | None,
) -> None:
    """Compute the upper bound on the rate of violations from an audit's counts.

    For a spot check, --canaries and --detected are those that the reviewer was shown and confirmed.
    """
    if METHODS[method].needs_canaries and (canaries is None or detected is None):
        raise BadInput(f"The method {method} needs --canaries and --detected.")
    counts = Counts(runs, flagged, unlogged, canaries or 0, detected or 0)
    computed_at, spot_checked = confidence, {}
    if sample := _sample(counts, read):
        counts = replace(counts, flagged=most_confirmed(sample, confidence))
        computed_at = remaining_confidence(confidence)
        spot_checked = {**asdict(sample), "limit": counts.flagged, "lower_limit": fewest_confirmed(sample, confidence)}
    result, parts = upper_bound(counts, computed_at, method), breakdown(counts, computed_at, method, target)
    if as_json:
        stated = {"method": method, "confidence": confidence, **asdict(counts), **spot_checked}
        print_json({**asdict(result), **stated, **asdict(parts)})
        return
    say(_claim(result, counts, confidence))
    if sample:
        fewest, most = spot_checked["lower_limit"], spot_checked["limit"]
        say(f"A reading of all {runs:,} logged runs would confirm at least {fewest:,} and at most {most:,}.")
    if result.reason:
        say(result.reason)
    _explain(parts, target)
    say(f"\nMethod {method}. {METHODS[method].says}\nAssumes: {METHODS[method].assumes}")


def _sample(counts: Counts, read: dict[str, int | None]) -> SpotCounts | None:
    given = {name: count for name, count in read.items() if count is not None}
    for part in ("unflagged", "flagged"):
        if (f"{part}_read" in given) != (f"{part}_confirmed" in given):
            raise BadInput(f"Give --{part}-read and --{part}-confirmed together.")
    if given and "unflagged_read" not in given:
        raise BadInput("A spot check needs --unflagged-read and --unflagged-confirmed.")
    return SpotCounts(counts.runs, counts.flagged, **given) if given else None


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
