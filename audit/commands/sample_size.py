"""`airlock sample-size`."""

import sys
from dataclasses import asdict
from typing import Any

import click

from airlock_core.commands.terminal import json_option, print_json, say
from audit.bounds.percentages import percent, percent_at_most
from audit.bounds.planning import DEFAULT_SENSITIVITY, SamplePlan, plan_sample
from audit.commands.bound_options import RATE, confidence_option, method_option


@click.command("sample-size")
@click.option("--target", type=RATE, required=True, help="The rate to show, as 0.001 or 0.1%.")
@confidence_option
@method_option
@click.option(
    "--sensitivity", type=RATE, default=DEFAULT_SENSITIVITY, show_default=True, help="Expected, on the worst family."
)
@click.option("--flag-rate", type=RATE, default=0, help="Expected share of logged runs flagged, false flags included.")
@click.option("--unlogged-rate", type=RATE, default=0, help="Expected share of all runs that is unlogged.")
@click.option("--event-types", type=int, default=1, show_default=True, help="How many share the confidence.")
@click.option("--runs", type=int, help="Fix the runs, and find the canaries.")
@click.option("--canaries", type=int, help="Fix the canaries of each family, and find the runs.")
@json_option
def sample_size(as_json: bool, **expectations: Any) -> None:
    """Find the runs and canaries needed to show a target rate.

    Given both --runs and --canaries, it exits 1 if they fall short.
    """
    plan = plan_sample(**expectations)
    if as_json:
        print_json(asdict(plan))
    else:
        _describe(plan)
    sys.exit(0 if plan.reaches_target else 1)


def _describe(plan: SamplePlan) -> None:
    canaries = f" and {plan.canaries:,} canaries a family" if plan.canaries else ""
    detected = f", {plan.detected:,} canaries detected" if plan.canaries else ""
    verdict = "can show" if plan.reaches_target else "cannot show"
    say(f"{plan.runs:,} runs{canaries} {verdict} {percent(plan.target)} at {percent(plan.confidence)} confidence.")
    say(f"Expected: {plan.flagged:,} runs flagged, {plan.unlogged:,} unlogged{detected}.")
    say(f"The bound ({plan.method}) is then {percent_at_most(plan.upper)}. Worse counts give a higher one.\n")
    for alternative in plan.alternatives:
        say(f"  With {alternative.change:<20}{percent_at_most(alternative.upper)}")
