import sys
import time
from collections.abc import Iterator
from pathlib import Path

import click

from airlock_core.client import Client
from airlock_core.commands.terminal import json_option, print_json, say, tell
from airlock_core.errors import BadInput, NotFound, TooLarge
from airlock_core.operations.home import whole_file
from airlock_core.operations.startup import open_existing_service
from airlock_core.parsing import json_text
from airlock_core.wording import counted
from evidence.formats.checkpoints import TreeHead
from evidence.formats.notes import Note, from_b64, read_verifier_keys
from evidence.formats.receipts import receipt_problems

MAX_RECEIPT_BYTES = 256 << 20


@click.group()
def log() -> None:
    """Check, export or follow a log, and check receipts."""


@log.command()
@click.argument("labs", nargs=-1)
@json_option
def check(labs: tuple[str, ...], as_json: bool) -> None:
    """On the server: recompute every log, or those of LABS, and check the query tables against them."""
    open_existing_service(migrate=False)
    from evidence.log.self_check import check_log
    from evidence.models import Log

    logs = dict(Log.objects.order_by("name").values_list("name", "pk"))
    if unknown := set(labs) - logs.keys():
        raise NotFound(f"There is no log {min(unknown)!r}.")
    outcomes = {name: check_log(logs[name]) for name in labs or logs}
    problems = [f"{name}: {problem}" for name, (_, problem) in outcomes.items() if problem]
    if as_json:
        print_json(
            {"ok": not problems, "problems": problems, "entries": {name: size for name, (size, _) in outcomes.items()}}
        )
    else:
        for name, (size, problem) in outcomes.items():
            say(f"{name}: {problem or f'{size:,} entries hold'}")
    sys.exit(1 if problems else 0)


def _lab_of(client: Client, lab: str | None) -> str:
    if lab:
        return lab
    me = client.get("/me")
    if me["kind"] != "lab":
        raise BadInput("Name the lab whose log you want.")
    return me["organisation"]


def _size_of(client: Client, lab: str) -> int:
    return TreeHead.of(Note.parse(client.request("GET", f"/logs/{lab}/checkpoint").body.decode())).size


def _lines(client: Client, lab: str, start: int, end: int) -> Iterator[bytes]:
    while start < end:
        entries = client.get(f"/logs/{lab}/entries", start=start, limit=end - start)["results"]
        if not entries:
            raise BadInput(f"The service gives no entry {start}, though its checkpoint covers {end}.")
        yield from (from_b64(entry["leaf"]) + b"\n" for entry in entries)
        start += len(entries)


@log.command()
@click.argument("lab", required=False)
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="A file, instead of standard output.")
@click.option("--start", type=click.IntRange(0), default=0)
def export(lab: str | None, out: Path | None, start: int) -> None:
    """Stream a log's headers from the service, each as its exact bytes on a line."""
    client = Client()
    lab = _lab_of(client, lab)
    size = _size_of(client, lab)
    if out:
        with whole_file(out) as stream:
            stream.writelines(_lines(client, lab, start, size))
    else:
        sys.stdout.buffer.writelines(_lines(client, lab, start, size))
    tell(f"Exported {counted(max(0, size - start), 'entry,entries')}.")


@log.command()
@click.argument("lab", required=False)
@click.option("-n", "--lines", type=click.IntRange(0), default=10, help="How many past entries to show first.")
def tail(lab: str | None, lines: int) -> None:
    """Follow a log until Ctrl-C."""
    client = Client()
    lab = _lab_of(client, lab)
    shown = max(0, _size_of(client, lab) - lines)
    while True:
        size = _size_of(client, lab)
        for line in _lines(client, lab, shown, size):
            say(line.decode().rstrip())
        shown = size
        time.sleep(1)


@log.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--key", required=True, metavar="VKEY_FILE", help="The log's verifier key.")
@json_option
def receipt(file: Path, key: str, as_json: bool) -> None:
    """Check, offline, that a receipt's entries are in the log."""
    if file.stat().st_size > MAX_RECEIPT_BYTES:
        raise TooLarge(f"{file} is over the limit of {MAX_RECEIPT_BYTES >> 20} MiB.")
    document = json_text.parse(file.read_bytes(), str(file))
    problems = receipt_problems(document, read_verifier_keys(key))
    if as_json:
        print_json({"ok": not problems, "problems": problems})
    elif problems:
        say("\n".join(["The receipt does not hold:", *(f"  {problem}" for problem in problems)]))
    else:
        say(f"The receipt holds: {len(document['entries'])} entries of run {document['run']} are in the log.")
    sys.exit(1 if problems else 0)
