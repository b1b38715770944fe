from pathlib import Path

import click

from airlock_core.commands.terminal import json_option, print_json, say
from airlock_core.crypto.keyring import Purpose, new_keys
from airlock_core.errors import Conflict
from airlock_core.operations.home import write_whole
from airlock_core.operations.startup import open_existing_service
from evidence.formats.notes import SigningKey

_NEW_FILE = click.Path(dir_okay=False, path_type=Path)


@click.group()
def keys() -> None:
    """Make a party's signing key, or make and rotate the service's keys."""


def _write_secret(path: Path, content: bytes) -> None:
    try:
        write_whole(path, content, mode=0o600, replace=False)
    except FileExistsError:
        raise Conflict(f"{path} exists, and a key is never overwritten.") from None


@keys.command()
@click.argument("name")
@click.option("--out", required=True, type=_NEW_FILE, help="The secret key. The public one goes beside it, as .vkey.")
@json_option
def new(name: str, out: Path, as_json: bool) -> None:
    """Make the key with which a provider signs inventories, or an auditor countersigns reports."""
    key = SigningKey.generate(name)
    public = out.with_suffix(".vkey") if out.suffix != ".vkey" else out.with_name(f"{out.name}.vkey")
    _write_secret(out, f"{key.private_text}\n".encode())
    write_whole(public, f"{key.verifier}\n".encode())
    print_json({"key": str(key.verifier)}) if as_json else say(f"Keep {out} secret. Give {public} to those who check.")


@keys.command()
@click.argument("file", type=_NEW_FILE)
def init(file: Path) -> None:
    """Make a new service's keys, for AIRLOCK_KEYS_FILE."""
    _write_secret(file, new_keys())
    say(f"Wrote {file}. Back it up: without it no payload can be read.")


@keys.command()
@click.argument("purposes", nargs=-1, type=click.Choice([purpose.value for purpose in Purpose]))
@json_option
def rotate(purposes: tuple[str, ...], as_json: bool) -> None:
    """On the server: start using new keys, of every purpose or those named. What old ones made stays checkable."""
    open_existing_service(migrate=False)
    from evidence.log.rotation import rotate as rotate_key

    rotated = {name: rotate_key(Purpose(name)) for name in purposes or [purpose.value for purpose in Purpose]}
    print_json(rotated) if as_json else say("\n".join(f"The {name} key is now {key}." for name, key in rotated.items()))
