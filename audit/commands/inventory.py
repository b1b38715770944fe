"""`airlock inventory`."""

import json
import tempfile
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any

import click

from airlock_core.client import Client
from airlock_core.clock import from_datetime, rfc3339
from airlock_core.commands.terminal import json_option, print_json, say, tell
from airlock_core.operations.home import write_whole
from airlock_core.parsing import json_text
from airlock_core.parsing.labels import name_key
from airlock_core.wording import counted
from audit.commands.inventory_check import check, reading_options
from audit.commands.options import FILE, NEW_FILE, from_option, to_option
from audit.inventories.formats.slurm import window_warnings
from audit.inventories.holdings import Holding, Holdings
from audit.inventories.jobs import Job
from audit.inventories.reading import read_inventory
from audit.inventories.slices import Slice, cut_slices, jobs_of_accounts, statement
from evidence.formats.notes import SigningKey


@click.group()
def inventory() -> None:
    """Check, sign or upload a provider's inventory."""


inventory.add_command(check)


def _window_options(command: Callable[..., Any]) -> Callable[..., Any]:
    accounts = click.option(
        "--accounts",
        metavar="LIST",
        callback=lambda _c, _p, names: [name.strip() for name in (names or "").split(",") if name.strip()],
        help="Only these accounts' rows leave this machine, and the upload covers only them.",
    )
    return click.argument("file", type=FILE)(from_option(to_option(accounts(reading_options(json_option(command))))))


def _jobs_in(client: Client, file: Path, reading: dict[str, Any], start: int, end: int) -> list[Job]:
    """Read as the service would, with the provider's saved mapping."""
    mapping = {**client.get("/inventory-mapping")["columns"], **reading["mapping"]}
    read = read_inventory(file, **{**reading, "mapping": mapping})
    of_the_window = window_warnings(read.jobs, reading["timezone"], start, end) if read.format == "sacct" else ()
    for notice in (*read.notices, *of_the_window):
        tell(f"Notice: {notice}")
    return read.jobs


@inventory.command()
@_window_options
@click.option("--key", required=True, type=FILE, help="Your signing key, from `airlock keys new`.")
@click.option("--out", required=True, type=NEW_FILE, help="For `upload --signatures`.")
def sign(
    file: Path, start: int, end: int, accounts: list[str], key: Path, out: Path, as_json: bool, **reading: Any
) -> None:
    """Sign each engaged lab's slice of FILE, here, so that the service cannot edit it unnoticed."""
    client, signer = Client(), SigningKey.read(key)
    labs = Holdings(map(_holding_in, client.each("/engagements")), start, end)
    provider = client.get("/me")["organisation"]
    slices, _ = cut_slices(
        _jobs_in(client, file, reading, start, end), provider=provider, start=start, end=end, labs=labs, only=accounts
    )
    signatures = {
        "key": str(signer.verifier),
        "notes": {s.lab: signer.sign_note(statement(s.digest())) for s in slices},
    }
    write_whole(out, json.dumps(signatures, indent=1).encode())
    signed = {piece.lab: len(piece.jobs) for piece in slices}
    print_json({"labs": signed}) if as_json else say(f"Signed {_by_lab(signed)}. Upload with --signatures {out}")


@inventory.command()
@_window_options
@click.option("--signatures", type=FILE, help="What `airlock inventory sign` wrote.")
@click.option("--supersedes", metavar="UPLOAD_ID", help="The upload that this one corrects.")
@click.option("--dry-run", is_flag=True, help="Show how the service would read it, and store nothing.")
def upload(
    file: Path,
    start: int,
    end: int,
    accounts: list[str],
    signatures: Path | None,
    supersedes: str | None,
    dry_run: bool,
    as_json: bool,
    **reading: Any,
) -> None:
    """Send FILE, which lists every job from --from to --to."""
    client = Client()
    fields = {
        **{"start": rfc3339(start), "end": rfc3339(end), "accounts": ",".join(accounts), "supersedes": supersedes},
        "signatures": signatures and json.dumps(json_text.parse(signatures.read_bytes(), str(signatures))),
        "dry_run": dry_run and "true",
    }
    with tempfile.NamedTemporaryFile() as chosen:
        if accounts:
            chosen.writelines(
                Slice(
                    "", "", start, end, accounts, _rows_of(accounts, _jobs_in(client, file, reading, start, end))
                ).lines()
            )
            chosen.flush()
        else:
            columns, mapping = ",".join(reading["columns"] or ()), reading["mapping"] and json.dumps(reading["mapping"])
            fields |= {**reading, "columns": columns, "mapping": mapping}
        given = {name: str(value) for name, value in fields.items() if value}
        answer = client.upload("/inventories", Path(chosen.name) if accounts else file, given, name=file.name).json()
    for remark in (*answer["notices"], *answer["warnings"]):
        tell(f"Notice: {remark}")
    if answer["unmatched_accounts"]:
        tell(f"Accounts that match no lab: {', '.join(map(repr, answer['unmatched_accounts']))}")
    print_json(answer) if as_json else say(
        f"{'Would store' if dry_run else 'Upload ' + answer['id'] + ' holds'} {_by_lab(answer['labs'])}."
    )


def _holding_in(engagement: dict[str, Any]) -> Holding:
    since = from_datetime(datetime.fromisoformat(engagement["created_at"]))
    until = from_datetime(datetime.fromisoformat(engagement["ended_at"])) if engagement["ended_at"] else None
    return Holding(engagement["lab"], engagement["accounts"], since, until)


def _rows_of(accounts: list[str], jobs: list[Job]) -> list[Job]:
    rows = list(jobs_of_accounts(jobs, accounts))
    if absent := set(map(name_key, accounts)) - {name_key(job.account) for job in rows}:
        tell(f"Notice: no row is of {', '.join(sorted(absent))}. The upload will say that they ran nothing.")
    return rows


def _by_lab(counts: dict[str, int]) -> str:
    return ", ".join(f"{counted(count, 'job')} of {lab}" for lab, count in counts.items()) or "no lab's jobs"
