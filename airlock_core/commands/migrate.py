import click

from airlock_core.commands.terminal import say
from airlock_core.operations.startup import open_service


@click.command()
@click.option(
    "--grant", metavar="ROLE", help="Give this PostgreSQL role what the service needs, and no right to alter the log."
)
def migrate(grant: str | None) -> None:
    """Bring the database up to date, and put back the log's triggers. Run it as the database's owner."""
    open_service()
    from django.core.management import call_command

    from airlock_core.db.roles import grant_service_rights, may_migrate

    if may_migrate():
        call_command("migrate", verbosity=0, skip_checks=True)
    if grant:
        grant_service_rights(grant)
    say("The database is up to date.")
