"""Defines `airlock policy`, which publishes one of the ready policies."""

import click

from airlock_core.client import Client
from airlock_core.commands.terminal import json_option, print_json, say, tell
from airlock_core.errors import BadInput


@click.group()
def policy() -> None:
    """List the ready policies, or publish one."""


@policy.command("list")
@json_option
def list_ready(as_json: bool) -> None:
    """List the ready policies."""
    ready = list(Client().each("/policy/ready"))
    if as_json:
        print_json(ready)
    else:
        say("\n".join(f"{each['name']:<20}{each['description']}" for each in ready))


@policy.command()
@click.argument("name")
@json_option
def use(name: str, as_json: bool) -> None:
    """Publish a ready policy in place of the lab's own. It decides from the next call on."""
    client = Client()
    ready = {each["name"]: each["policy"] for each in client.each("/policy/ready")}
    if name not in ready:
        raise BadInput(f"There is no ready policy {name!r}. They are: {', '.join(ready)}.")
    published = client.put("/policy", ready[name])
    if as_json:
        print_json(published)
    else:
        tell(f"The policy {name} is in force, as version {published['version']}.")
