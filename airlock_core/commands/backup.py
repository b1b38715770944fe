import json
import os
import zipfile
import zlib
from pathlib import Path

import click

from airlock_core import clock
from airlock_core.commands.terminal import json_option, print_json, say, tell
from airlock_core.crypto.keyring import keyring, keys_file
from airlock_core.errors import BadInput
from airlock_core.operations.home import whole_file, write_whole
from airlock_core.operations.startup import explaining_the_database, load_django, open_existing_service, open_service

FORMAT = "airlock-backup/1"
_MANIFEST, _KEYS = "manifest.json", "keys.json"


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "--keys/--no-keys", "with_keys", default=True, help="With them, the file opens every payload and credential."
)
@json_option
def backup(file: Path, with_keys: bool, as_json: bool) -> None:
    """Write the database, as it stands at one moment, and the keys to FILE. The service may be running."""
    open_existing_service(migrate=False)
    from airlock_core.operations.backups import write_tables

    with (
        whole_file(file, mode=0o600) as stream,
        zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        manifest = {
            "format": FORMAT,
            "instance": keyring().instance,
            "time": clock.rfc3339(clock.now()),
            **write_tables(archive),
        }
        archive.writestr(_MANIFEST, json.dumps(manifest))
        if with_keys:
            archive.writestr(_KEYS, os.environ.get("AIRLOCK_KEYS") or keys_file().read_text())
    entries = manifest["rows"]["evidence_entry"]
    print_json({"entries": entries}) if as_json else say(
        f"Wrote {file}: {entries:,} log entries, {'with' if with_keys else 'without'} the keys."
    )


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@json_option
def restore(file: Path, as_json: bool) -> None:
    """Fill an empty database, SQLite or PostgreSQL, from a backup of either."""
    try:
        with zipfile.ZipFile(file) as archive:
            _restore(archive)
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, TypeError) as error:
        raise BadInput(f"{file} is not a whole backup ({type(error).__name__}). No row of it was stored.") from None
    open_service()
    from django.core.management import call_command

    from airlock_core.models import Alarm
    from airlock_core.signals import service_restored

    call_command("migrate", verbosity=0, skip_checks=True)
    service_restored.send(None)
    alarms = list(Alarm.objects.filter(cleared_at=None, kind="log-check-failed").values_list("detail", flat=True))
    for detail in alarms:
        tell(f"Warning: {detail}")
    print_json({"ok": True, "alarms": alarms}) if as_json else say("Restored. Check it with `airlock log check`.")


def _restore(archive: zipfile.ZipFile) -> None:
    manifest = json.loads(archive.read(_MANIFEST))
    if manifest["format"] != FORMAT:
        raise BadInput(f"The backup has the format {manifest['format']!r}, which this release does not know.")
    if "AIRLOCK_KEYS" not in os.environ and not keys_file().exists():
        if _KEYS not in archive.namelist():
            raise BadInput(f"The backup has no keys. Put the service's own at {keys_file()}, or set AIRLOCK_KEYS_FILE.")
        write_whole(keys_file(), archive.read(_KEYS), mode=0o600, replace=False)
    if keyring().instance != manifest["instance"]:
        source = "AIRLOCK_KEYS" if "AIRLOCK_KEYS" in os.environ else keys_file()
        raise BadInput(
            f"The keys in {source} are not those that made the backup. Use the old service's, or point "
            "AIRLOCK_KEYS_FILE or AIRLOCK_HOME at a place that has none yet."
        )
    load_django()
    from airlock_core.operations.backups import load_tables

    with explaining_the_database():
        load_tables(archive, manifest)
