"""Loading Django for a command that runs on the server."""

import atexit
import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager

from airlock_core.crypto.keyring import keys_file
from airlock_core.errors import BadInput, Unavailable


def load_django() -> None:
    import django

    gc.set_threshold(20_000)  # loading, migrating and serving all make many objects, and little garbage in cycles
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "airlock_core.settings")
    django.setup()
    atexit.register(_prepare_to_exit)


def _prepare_to_exit() -> None:
    """Spare Python the collecting of every loaded module, which takes a third of a short command's time.

    That collection would also have closed the database, and so have folded SQLite's write-ahead log into its file.
    """
    from django.db import connections

    connections.close_all()
    gc.freeze()


def open_service(*, migrate: bool = True) -> None:
    """Load Django, bring the database up to date, and make sure that the keys are the ones that made it."""
    load_django()
    from airlock_core.signals import service_opened

    with explaining_the_database():
        _migrate(migrate)
        _check_keys()
        service_opened.send(None)


def is_new_service() -> bool:
    """Tell whether there are no keys yet, so that opening the service would begin a new one."""
    return "AIRLOCK_KEYS" not in os.environ and not keys_file().exists()


def open_existing_service(*, migrate: bool = True) -> None:
    """Open the service for a command that has no use for a new one, where a missing one means a wrong setting."""
    if is_new_service():
        raise BadInput(
            f"There is no service here: {keys_file()} is missing. Set AIRLOCK_HOME as `airlock serve` has it.",
            code="no-service",
        )
    open_service(migrate=migrate)


@contextmanager
def explaining_the_database() -> Iterator[None]:
    from django.db import DatabaseError

    try:
        yield
    except DatabaseError as error:
        lacks_rights = getattr(error.__cause__, "sqlstate", None) == "42501"
        advice = "\nAs the database's owner, run `airlock migrate --grant ROLE` for this role." if lacks_rights else ""
        raise Unavailable(f"The database cannot be used: {str(error).strip()}{advice}") from None


def _migrate(allowed: bool) -> None:
    from django.core.management import call_command
    from django.db import connection
    from django.db.migrations.executor import MigrationExecutor

    from airlock_core.db import roles
    from airlock_core.db.locks import exclusively

    with exclusively("migrate", wait=True):
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            if not allowed or not roles.may_migrate():
                raise Unavailable("The database is not up to date. Run `airlock migrate` as its owner.")
            call_command("migrate", verbosity=0, skip_checks=True)


def _check_keys() -> None:
    from airlock_core.crypto.keyring import Purpose, keyring
    from airlock_core.models import Installation

    keys = keyring()
    in_use = {purpose.value: keys.current(purpose)[0] for purpose in Purpose}
    stored, _ = Installation.objects.get_or_create(pk=1, defaults={"instance": keys.instance, "key_ids": in_use})
    if stored.instance != keys.instance:
        raise BadInput(
            f"These keys (instance {keys.instance}) did not make this database (instance {stored.instance}). "
            "Point AIRLOCK_HOME, AIRLOCK_KEYS_FILE or AIRLOCK_KEYS at the right ones.",
            code="wrong-keys",
        )
    for purpose in Purpose:
        keys.find(purpose, stored.key_ids[purpose])
