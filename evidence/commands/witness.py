import re
import socket
import sys
import time
from contextlib import suppress
from pathlib import Path

import click

from airlock_core.client import Client, Refused
from airlock_core.commands.terminal import json_option, print_json, say, tell
from airlock_core.errors import BadInput, Unreachable
from airlock_core.operations.home import home, write_whole
from evidence.formats.notes import SigningKey, read_verifier_keys
from evidence.witnesses.observer import Forked, LogWitness


@click.command()
@click.argument("lab")
@click.option("--key", "log_key", metavar="VKEY_FILE", help="The log's key. Without it, the first one seen is pinned.")
@click.option("--state", type=click.Path(file_okay=False, path_type=Path), help="Default: `witness` in AIRLOCK_HOME.")
@click.option(
    "--follow", is_flag=True, help="Keep cosigning, so that reports carry a cosignature of their own checkpoint."
)
@click.option("--every", type=click.FloatRange(0.1), default=2, show_default=True, help="Seconds between looks.")
@json_option
def witness(lab: str, log_key: str | None, state: Path | None, follow: bool, every: float, as_json: bool) -> None:
    """Cosign LAB's latest checkpoint if it extends the last one seen. Exits 1 on a fork, and keeps the proof.

    Others check your cosignatures with the file witness.vkey in the state folder.
    """
    if not re.fullmatch(r"\w[\w-]*", lab, re.ASCII):
        raise BadInput(f"{lab!r} is not a lab's slug.")
    state = state or home() / "witness"
    watcher = LogWitness(Client(), lab, state / lab, _own_key(state), follow)
    if watcher.trust(read_verifier_keys(log_key) if log_key else None):
        tell(f"Pinned the key that the service gave. Compare {watcher.folder / 'log.vkey'} with the lab's own copy.")
    seen = None
    while True:
        try:
            size = watcher.observe().size
        except Forked as fork:
            print_json({"ok": False, "problems": [fork.detail]}) if as_json else say(fork.detail)
            sys.exit(1)
        except (Unreachable, Refused) as error:
            if not follow or (isinstance(error, Refused) and error.status < 429):
                raise
            tell(error.detail)
        else:
            if size != seen:
                (tell if follow or as_json else say)(f"Cosigned {size:,} entries of {lab}.")
            seen = size
        if not follow:
            break
        time.sleep(every)
    if as_json:
        print_json({"ok": True, "problems": [], "size": seen, "key": watcher.key.verifier.as_witness})


def _own_key(state: Path) -> SigningKey:
    path = state / "witness.key"
    if not path.exists():
        with suppress(FileExistsError):
            made = SigningKey.generate(f"{socket.gethostname()}/airlock-witness")
            write_whole(path, f"{made.private_text}\n".encode(), mode=0o600, replace=False)
    key = SigningKey.read(path)
    write_whole(state / "witness.vkey", f"{key.verifier.as_witness}\n".encode())
    return key
