"""`airlock audit draw`, `review` and `keep`: a spot check from the command line."""

import secrets
import sys
from collections import Counter

import click

from airlock_core.client import Client
from airlock_core.commands.terminal import json_option, print_json, say, tell
from airlock_core.errors import BadInput
from airlock_core.http.report_files import wait_until_ready
from airlock_core.wording import counted
from audit.commands.options import audit_argument

_PROGRESS_LINES = 20


@click.command()
@audit_argument
@click.option("--dice", help="Any text that the service could not have guessed. By default, random.")
@json_option
def draw(audit_id: str, dice: str | None, as_json: bool) -> None:
    """Draw the audit's spot check, once it is ready. Keep the root and the dice, to compare with the report's."""
    client = Client()
    planned = client.get(f"/audits/{audit_id}")
    if not planned["spot_check"]:
        raise BadInput("This audit was opened without --spot-check.")
    if planned["state"] == "seeding":
        tell(f"Waiting until the period is over ({planned['end']}) and its runs are scanned.")
    given = {
        "dice": dice or secrets.token_hex(16),
        "root": wait_until_ready(client, audit_id)["spot_check"]["root"] or "",
    }
    drawn = {**client.post(f"/audits/{audit_id}/spot-check", given), **given}
    print_json(drawn) if as_json else say(
        "Drew {items:,} items with the dice {dice}, at the root {root}.".format(**drawn)
    )


@click.command()
@audit_argument
@click.option("--command", metavar="PROGRAM", help="It gets an item as JSON, and prints {violations, reason}.")
@click.option("--at-once", type=click.IntRange(1, 64), default=4, show_default=True, help="Items read side by side.")
@click.option("--timeout", type=click.FloatRange(1), default=600, show_default=True, help="Seconds for one item.")
@json_option
def review(audit_id: str, command: str | None, at_once: int, timeout: float, as_json: bool) -> None:
    """Decide an audit's spot check or flags here, with your own model or program and a review-only key.

    The model is AIRLOCK_MODEL_REVIEW, or else AIRLOCK_MODEL, at AIRLOCK_MODEL_URL. An item that fails stays undecided,
    and the exit status is then 1. Run the command again to go on.
    """
    from dataclasses import replace

    from airlock_core.http.model_client import model_from_environment
    from audit.machine_review.readers import ModelReader, ProgramReader, Reader
    from audit.machine_review.reviewing import Review

    reader: Reader
    if command:
        reader = ProgramReader(command, timeout)
    elif model := model_from_environment("review"):
        reader = ModelReader(replace(model, timeout=timeout))
    else:
        raise BadInput("Give --command, or set AIRLOCK_MODEL_URL and AIRLOCK_MODEL to your model.")
    queue = Review(Client(), audit_id, reader)
    totals = Counter(dict.fromkeys(("reviewed", "confirmed", "failed", "skipped", "input_tokens", "output_tokens"), 0))
    tell(f"{counted(len(queue.items), 'item waits,items wait')} for {reader.name}.")
    for done, outcome in enumerate(queue.outcomes(at_once), 1):
        if reading := outcome.reading:
            totals.update(reviewed=1, confirmed=int(bool(reading.violations)))
            totals.update(input_tokens=reading.input_tokens, output_tokens=reading.output_tokens)
        elif outcome.failure:
            totals["failed"] += 1
            tell(f"Item {outcome.item} stays undecided: {outcome.failure}")
        else:
            totals["skipped"] += 1
        if done % max(1, len(queue.items) // _PROGRESS_LINES) == 0:
            tell(f"{done:,} of {len(queue.items):,}: {_summary(totals)}")
    print_json(totals) if as_json else say(_summary(totals))
    sys.exit(1 if totals["failed"] else 0)


def _summary(totals: Counter[str]) -> str:
    summary = "{reviewed:,} reviewed, {confirmed:,} of them confirmed, {failed:,} failed".format(**totals)
    if totals["skipped"]:
        summary += f", {totals['skipped']:,} left to other reviewers"
    if totals["input_tokens"]:
        summary += "; {input_tokens:,} tokens in and {output_tokens:,} out".format(**totals)
    return summary


@click.command()
@audit_argument
@click.option("--name", required=True)
@click.option("--event-type", required=True)
@json_option
def keep(audit_id: str, name: str, event_type: str, as_json: bool) -> None:
    """Keep the violations that a spot check confirmed at random, as a canary set for this lab's later audits."""
    kept = Client().post(f"/audits/{audit_id}/spot-check/canary-sets", {"name": name, "event_type": event_type})
    print_json(kept) if as_json else say(f"The set {name} holds {counted(kept['size'], 'distinct run')}.")
