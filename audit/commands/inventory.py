"""`airlock inventory`."""

import click

from audit.commands.inventory_check import check


@click.group()
def inventory() -> None:
    """Check, sign or upload a provider's inventory."""


inventory.add_command(check)
