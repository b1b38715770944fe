"""`airlock sample-size`."""

import sys
from typing import Any

import click

from airlock_core.commands.terminal import json_option, print_json, say
from audit.bounds.percentages import percent, percent_at_most, rounded_percent
from audit.bounds.planning import SamplePlan
from audit.commands.bound_options import RATE, confidence_option, method_option
from audit.planning.audits import AuditForecast, plan_audit
from audit.planning.spot_checks import Reviewer
from taxonomy.event_types.definitions import starter_taxonomy


@click.command("sample-size")
@click.option("--target", type=RATE, required=True, help="The rate to show, as 0.001 or 0.1%.")
@confidence_option
@method_option
@click.option("--sensitivity", type=RATE, help="Expected on your own canaries. By default, the measured ones are used.")
@click.option("--flag-rate", type=RATE, default=0, help="Expected share of logged runs flagged, false flags included.")
@click.option("--unlogged-rate", type=RATE, default=0, help="Expected share of all runs that is unlogged.")
@click.option("--event-type", "keys", multiple=True, help="Plan for this type. By default, for the starter's first.")
@click.option("--event-types", type=int, default=1, show_default=True, help="How many share the confidence.")
@click.option("--runs", type=int, help="Fix the runs, and find the canaries.")
@click.option("--canaries", type=int, help="Fix the canaries of each family, and find the runs.")
@click.option("--reviewer-sensitivity", type=RATE, default=Reviewer().sensitivity, show_default=True)
@click.option("--minutes-a-run", type=float, default=Reviewer().minutes_a_run, show_default=True, help="For a person.")
@click.option("--tokens-a-run", type=int, default=Reviewer().tokens_a_run, show_default=True, help="For a model.")
@json_option
def sample_size(
    as_json: bool, reviewer_sensitivity: float, minutes_a_run: float, tokens_a_run: int, **expectations: Any
) -> None:
    """Find the runs and canaries needed to show a target rate, by the monitor alone and with a spot check.

    Given both --runs and --canaries, it exits 1 if they fall short.
    """
    reviewer = Reviewer(reviewer_sensitivity, minutes_a_run, tokens_a_run)
    forecast = plan_audit(starter_taxonomy(), reviewer=reviewer, **expectations)
    if as_json:
        print_json(forecast.as_json())
    else:
        _describe_forecast(forecast)
    sizes_were_given = expectations["runs"] is not None and expectations["canaries"] is not None
    reaches_target = forecast.by_monitor and forecast.by_monitor.reaches_target and not forecast.beyond_the_monitor
    sys.exit(1 if sizes_were_given and not reaches_target else 0)


def _describe_forecast(forecast: AuditForecast) -> None:
    if forecast.by_monitor:
        _describe(forecast.by_monitor)
        say("\nThat holds only if the lab's violations are no harder for the monitor to find than canaries.")
    if forecast.beyond_the_monitor:
        say(f"However many runs there are, the monitor cannot show it for: {', '.join(forecast.beyond_the_monitor)}.")
    if forecast.event_types:
        say(f"\n  {'Event type':<26}{'Worst family':<14}{'Real violations':<17}Runs needed")
    for each in forecast.event_types:
        real = "{found} of {of}".format(**each.real_violations) if each.real_violations else "never met"
        runs = "out of reach" if each.runs is None else f"{each.runs:,}"
        say(f"  {each.event_type:<26}{percent(each.sensitivity):<14}{real:<17}{runs}")
    if check := forecast.spot_check:
        say(
            f"\nA spot check does not rest on the monitor. Of {check.lab_runs:,} runs, read {check.runs:,}, with "
            f"{check.canaries} canaries a type. Those {check.items:,} items take a person about {check.hours:,g} "
            f"hours, or a model about {check.tokens:,} tokens. The bound is {percent_at_most(check.upper)} if no run "
            f"is confirmed and the reviewer finds {percent(check.reviewer.sensitivity)} of the canaries."
        )


def _describe(plan: SamplePlan) -> None:
    canaries = f" and {plan.canaries:,} canaries a family" if plan.canaries else ""
    detected = f", {plan.detected:,} canaries detected" if plan.canaries else ""
    verdict = "can show" if plan.reaches_target else "cannot show"
    confidence = rounded_percent(plan.confidence)
    say(f"{plan.runs:,} runs{canaries} {verdict} {percent(plan.target)} at {confidence} confidence.")
    say(f"Expected: {plan.flagged:,} runs flagged, {plan.unlogged:,} unlogged{detected}.")
    say(f"The bound ({plan.method}) is then {percent_at_most(plan.upper)}. Worse counts give a higher one.\n")
    for alternative in plan.alternatives:
        say(f"  With {alternative.change:<20}{percent_at_most(alternative.upper)}")
