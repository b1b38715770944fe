"""`airlock audit`: a whole audit, for auditors who script."""

import json
import shutil
import sys
import zipfile
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from airlock_core import clock
from airlock_core.client import Client
from airlock_core.commands.terminal import json_option, print_json, say, tell
from airlock_core.errors import BadInput, Conflict
from airlock_core.http.report_files import download_report, wait_until_ready
from airlock_core.operations.home import whole_file, write_whole
from airlock_core.parsing import json_text
from airlock_core.parsing.labels import parse_labels, parse_pairs
from airlock_core.wording import counted
from audit.bounds.percentages import percent_at_most
from audit.commands import spot_checks
from audit.commands.bound_options import RATE
from audit.commands.options import FILE, NEW_FILE, audit_argument, from_option, to_option
from audit.commands.verify import describe, key_option
from audit.reports import bundles
from audit.reports.envelopes import OPINION_PREDICATE, sign_statement
from audit.verify import Demands, Outcome, verify_bundle
from evidence.formats.notes import SigningKey, read_verifier_keys

_FOLDER = click.Path(file_okay=False, path_type=Path)


@click.group()
def audit() -> None:
    """Open an audit, spot-check it, and fetch, rescan or countersign its reports."""


for _command in (spot_checks.draw, spot_checks.review, spot_checks.keep):
    audit.add_command(_command)


@audit.command("canaries")
@click.argument("file", type=FILE)
@click.option("--name", required=True)
@click.option("--event-type", required=True)
@json_option
def add_canaries(file: Path, name: str, event_type: str, as_json: bool) -> None:
    """Upload traces that each hold a real violation, as a canary set of your own."""
    added = Client().upload("/canary-sets", file, {"name": name, "event_type": event_type}).json()
    print_json(added) if as_json else say(f"The set {name} holds {counted(added['size'], 'distinct run')}.")


@audit.command("open")
@click.argument("lab")
@from_option
@to_option
@click.option("--event-type", "event_types", multiple=True, help="By default, all that the canaries are for.")
@click.option(
    "--canaries",
    multiple=True,
    metavar="NAME[=COUNT]",
    help="`built-in` or a set's name, with a count for each family. Without one, the usual number or the whole set.",
)
@click.option("--label", "labels", multiple=True, metavar="K=V", help="Audit only runs with this label.")
@click.option(
    "--scope", multiple=True, metavar="FIELD=VALUE", help="Only jobs of this cluster, partition, account or service."
)
@click.option("--confidence", type=RATE)
@click.option("--method")
@click.option("--target", type=RATE, help="The rate for which reports give the tipping point.")
@click.option("--unit", type=click.Choice(["run", "task"]))
@click.option("--review-sample", type=int, help="Review only this many flags of each type, drawn at random.")
@click.option("--spot-check", metavar="runs=N,canaries=N[,flags=N]", help="Have reviewers read a random sample.")
@click.option("--accept-tags", "accepted_tags", multiple=True, metavar="TOOL", help="Let its tags take flags away.")
@click.option("--detector", "detectors", multiple=True, metavar="NAME", help="Also scan with this detector of yours.")
@click.option("--dry-run", is_flag=True, help="Check the plan and show its warnings, but open nothing.")
@json_option
def open_(start: int, end: int, dry_run: bool, as_json: bool, **plan: Any) -> None:
    """Fix the plan, and start seeding canaries. At a terminal, it asks first if a bound could only be 100%."""
    scope: dict[str, list[str]] = {}
    for name, value in parse_pairs(plan["scope"], "--scope"):
        scope.setdefault(name, []).append(value)
    plan |= {
        "scope": scope,
        "labels": parse_labels(plan["labels"]),
        "canaries": dict(map(_canary_count, plan["canaries"])),
        "spot_check": plan["spot_check"] and dict(parse_pairs(plan["spot_check"].split(","), "size of --spot-check")),
    }
    given = {name: value for name, value in plan.items() if value not in (None, (), {})}
    client, body = Client(), {**given, "start": clock.rfc3339(start), "end": clock.rfc3339(end)}
    tried = client.post("/audit-plans", body)
    for warning in tried["warnings"]:
        tell(f"Warning: {warning}")
    if cost := tried.get("judge"):
        tell(cost["sentence"])
    if dry_run:
        print_json(tried) if as_json else say("The plan can be opened.")
        return
    if tried["warnings"] and sys.stdin.isatty():
        click.confirm("Every later report of this lab will list the audit. Open it?", abort=True, err=True)
    _show(client.post("/audits", body), as_json)


def _canary_count(given: str) -> tuple[str, str | None]:
    name, has_count, count = given.partition("=")
    return name.strip(), count.strip() if has_count else None


@audit.command()
@audit_argument
@click.option("--wait", is_flag=True, help="Until every canary is seeded and every run scanned.")
@json_option
def status(audit_id: str, wait: bool, as_json: bool) -> None:
    """How far an audit is, and its reports."""
    client = Client()
    _show(wait_until_ready(client, audit_id) if wait else client.get(f"/audits/{audit_id}"), as_json)


@audit.command("list")
@json_option
def list_audits(as_json: bool) -> None:
    """List the audits that you may see, newest first."""
    audits = list(Client().each("/audits"))
    if as_json:
        print_json(audits)
        return
    for each in audits:
        say(f"{each['id']}  {each['lab']}  {each['start']} to {each['end']}  {each['state']}")


def _show(found: dict[str, Any], as_json: bool) -> None:
    if as_json:
        return print_json(found)
    say(f"Audit {found['id']} of {found['lab']}, {found['start']} to {found['end']}: {found['state']}")
    say(
        f"{found['canaries']['seeded']:,} of {found['canaries']['planned']:,} canaries and decoys are "
        f"seeded ({found['campaign']})."
    )
    if check := found["spot_check"]:
        say(
            "{decided:,} of the spot check's {items:,} items are read.".format(**check)
            if check["drawn"]
            else "The spot check is not drawn yet."
        )
    for name in found["spent_sets"]:
        say(f"The set {name} is spent: this lab has seen it in a report.")
    for key, upper in found["best_bounds"].items():
        say(f"  {key}: on the runs so far, the plan can show {percent_at_most(upper)} at best")
    for report in found["reports"]:
        status = "withdrawn" if report["withdrawn"] else "built" if report["built"] else "building"
        say(f"Version {report['version']}: {report['error'] or status}")
    return None


@audit.command()
@audit_argument
@click.option("--reason", default="", help="Why there is a new version.")
@click.option("--out", type=_FOLDER, help="Also wait for it, and download it here.")
@json_option
def report(audit_id: str, reason: str, out: Path | None, as_json: bool) -> None:
    """Ask for a new version. It reveals the canaries, so finish all reviewing first."""
    if out:
        _spare_countersignatures(out)
    client = Client()
    version = client.post(f"/audits/{audit_id}/reports", {"reason": reason})["version"]
    if out:
        _download(client, audit_id, version, out, as_json)
    else:
        print_json({"version": version}) if as_json else say(f"Version {version} is being built.")


@audit.command()
@audit_argument
@click.option("--version", type=click.IntRange(1), help="By default, the latest.")
@click.option("--out", type=_FOLDER, default=".", show_default=True)
@json_option
def download(audit_id: str, version: int | None, out: Path, as_json: bool) -> None:
    """Fetch a version as JSON, HTML, CSV and a bundle, with the log's key."""
    _spare_countersignatures(out)
    client = Client()
    versions = {found["version"]: found for found in client.get(f"/audits/{audit_id}")["reports"]}
    if not versions:
        raise BadInput("This audit has no report yet. Ask for one with `airlock audit report`.")
    version = version or max(versions)
    if reason := versions.get(version, {}).get("withdrawn"):
        tell(f"Warning: version {version} was withdrawn: {reason}")
    _download(client, audit_id, version, out, as_json)


def _spare_countersignatures(out: Path) -> None:
    """Refuse to overwrite a countersigned bundle, since the service has no copy of its countersignatures."""
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(bundle := out / "bundle.zip") as archive:
        if any(name.startswith("opinions/") for name in archive.namelist()):
            raise Conflict(f"{bundle} is countersigned, and would be overwritten. Choose another --out.")


def _download(client: Client, audit_id: str, version: int, out: Path, as_json: bool) -> None:
    def show(progress: dict[str, Any]) -> None:
        tell("{stage}: {done:,} of {parts:,} parts".format(**progress).capitalize())

    files = [str(path) for path in download_report(client, audit_id, version, out, show)]
    print_json({"version": version, "files": files}) if as_json else say("\n".join([f"Version {version}:", *files]))


def _verified(bundle: Path, key: str, as_json: bool) -> Outcome:
    outcome = verify_bundle(bundle, Demands(read_verifier_keys(key)))
    if not outcome.ok:
        print_json({"ok": False, "problems": outcome.problems}) if as_json else describe(outcome)
        sys.exit(1)
    return outcome


@audit.command("rescan")
@click.argument("bundle", type=FILE)
@key_option
@click.option("--sample", type=click.IntRange(1), default=200, show_default=True)
@click.option("--out", type=NEW_FILE, help="Keep the outcome, for `sign --rescan`.")
@click.option(
    "--detector", "detectors", type=FILE, multiple=True, help="A pinned detector's file, with its credential."
)
@json_option
def rescan_(
    bundle: Path, key: str, sample: int, out: Path | None, as_json: bool, detectors: tuple[Path, ...] = ()
) -> None:
    """Run the pinned monitor here on a random sample of the bundle's runs, and compare flags. Needs evidence access."""
    from audit.reports.rescan import rescan

    verified = _verified(bundle, key, as_json)
    assert verified.report and verified.ledger
    outcome = rescan(Client(), bundles.Bundle(bundle), verified.report, verified.ledger, sample, detectors)
    if not outcome.compared and not outcome.problems:
        raise BadInput(
            f"No run could be compared: {outcome.sampled} were drawn, and {outcome.erased} of them are erased."
        )
    record = {"ok": not outcome.problems, **asdict(outcome)}
    if out:
        write_whole(out, json.dumps(record, indent=1).encode())
    summary = (
        f"Rescanned {outcome.compared:,} of {outcome.population:,} runs ({outcome.erased} more were erased): "
        f"{len(outcome.problems)} differences."
    )
    print_json(record) if as_json else say("\n  ".join([summary, *outcome.problems]))
    sys.exit(1 if outcome.problems else 0)


@audit.command()
@click.argument("bundle", type=FILE)
@key_option
@click.option("--signing-key", required=True, type=FILE, help="Your own, from `airlock keys new`.")
@click.option("--opinion", required=True, help="What you put your name to.")
@click.option("--rescan", "rescanned", type=FILE, help="What `rescan --out` wrote, to go in the signature.")
@click.option("--out", type=NEW_FILE, help="By default, BUNDLE itself.")
@json_option
def sign(
    bundle: Path, key: str, signing_key: Path, opinion: str, rescanned: Path | None, out: Path | None, as_json: bool
) -> None:
    """Verify a bundle, then add your countersignature to it. Others insist on that with `verify --auditor`."""
    signer = SigningKey.read(signing_key)
    _verified(bundle, key, as_json)
    opened, name = bundles.Bundle(bundle), bundles.opinion_member(str(signer.verifier))
    if name in opened.names:
        raise BadInput("This key has countersigned this bundle already. To change your opinion, sign a fresh download.")
    digest, record = (
        opened.digest(bundles.REPORT),
        rescanned and json_text.parse(rescanned.read_bytes(), str(rescanned)),
    )
    if rescanned and (not isinstance(record, dict) or record.get("report_sha256") != digest):
        raise BadInput(f"{rescanned} is not a rescan of this report.")
    predicate = {"opinion": opinion, "signed_at": clock.rfc3339(clock.now()), "rescan": record}
    with whole_file(out or bundle) as signed, bundle.open("rb") as original:
        shutil.copyfileobj(original, signed)
        with zipfile.ZipFile(signed, "a") as archive:
            archive.writestr(name, sign_statement(signer, {bundles.REPORT: digest}, OPINION_PREDICATE, predicate))
    print_json({"ok": True, "key": str(signer.verifier)}) if as_json else say(
        f"Countersigned {out or bundle} as {signer.name}."
    )
