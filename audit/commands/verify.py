import sys
from pathlib import Path

import click

from airlock_core.commands.terminal import json_option, print_json, say
from audit.commands.options import FILE
from audit.verify import Demands, Outcome, verify_bundle
from evidence.formats.notes import VerifierKey, read_verifier_keys

key_option = click.option("--key", required=True, metavar="VKEY_FILE", help="The log's verifier key.")


def _keys(given: tuple[str, ...]) -> list[VerifierKey]:
    return [key for each in given for key in read_verifier_keys(each)]


@click.command()
@click.argument("bundle", type=FILE)
@key_option
@click.option("--witness", multiple=True, metavar="KEY", help="Insist on this witness's cosignature.")
@click.option("--provider", multiple=True, metavar="KEY", help="Insist that these keys signed every inventory.")
@click.option("--auditor", multiple=True, metavar="KEY", help="Insist on this auditor's countersignature.")
@click.option("--previous", type=FILE, help="Insist that the log extends this earlier bundle's.")
@json_option
def verify(bundle: Path, key: str, previous: Path | None, as_json: bool, **insisted: tuple[str, ...]) -> None:
    """Check a bundle's signatures and log, and count its report again. It needs no database and no network."""
    others = [_keys(insisted[name]) for name in ("witness", "provider", "auditor")]
    outcome = verify_bundle(bundle, Demands(read_verifier_keys(key), *others, previous=previous))  # type: ignore[misc,arg-type]
    if as_json:
        report = outcome.report if outcome.ok and outcome.report else {}
        summary = {
            name: report[name] for name in ("version", "sample_data", "completeness", "results") if name in report
        }
        opinions = [{**opinion.predicate, "key": str(opinion.signer)} for opinion in outcome.opinions]
        print_json({"ok": outcome.ok, "problems": outcome.problems, **summary, "opinions": opinions})
    else:
        describe(outcome)
    sys.exit(0 if outcome.ok else 1)


def describe(outcome: Outcome) -> None:
    if not outcome.ok or not outcome.report:
        say("\n".join(["The bundle does NOT verify:", *(f"  {problem}" for problem in outcome.problems)]))
        return
    report = outcome.report
    audit, pinned = report["audit"], report["pinned"]
    uploads = len(pinned["inventories"])
    say(
        f"Verified: version {report['version']} of {audit['auditor']}'s audit of {audit['lab']}, {audit['start']} to "
        f"{audit['end']}, recounted from {pinned['checkpoint']['size']:,} log entries and "
        f"{uploads} {'inventory' if uploads == 1 else 'inventories'}."
    )
    if report["sample_data"]:
        say("This is SAMPLE DATA.")
    for result in report["results"]:
        say(f"\n{result['claim']}")
    for opinion in outcome.opinions:
        say(f"\nCountersigned by {opinion.signer}: {opinion.predicate.get('opinion')}")
