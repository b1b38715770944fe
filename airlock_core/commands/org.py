from typing import TYPE_CHECKING

import click

from airlock_core.client import DEFAULT_URL
from airlock_core.commands.terminal import json_option, print_json, say, tell
from airlock_core.errors import Conflict, NotFound
from airlock_core.operations.home import home
from airlock_core.operations.startup import is_new_service, open_existing_service, open_service

if TYPE_CHECKING:
    from airlock_core.models import Organisation


@click.group()
def org() -> None:
    """Admit organisations and people. Run it on the server, with the service's own settings."""


@org.command()
@click.argument("slug")
@click.option("--kind", required=True, type=click.Choice(["lab", "provider", "auditor", "consortium"]))
@click.option("--name", default="", help="As reports and pages show it.")
@json_option
def add(slug: str, kind: str, name: str, as_json: bool) -> None:
    """Add an organisation, and print its first admin key."""
    is_new = is_new_service()
    open_service()
    from airlock_core.tenants.organisations import admit

    if is_new:
        tell(f"Began a new service in {home()}. If one exists already, set AIRLOCK_HOME as it has it.")
    try:
        secret = admit(slug=slug, kind=kind, name=name[:200])[1]
    except Conflict as error:
        raise Conflict(f"{error.detail} `airlock org key {slug}` gives it a new key.", code=error.code) from None
    _show_key(slug, secret, as_json)


@org.command()
@click.argument("slug")
@json_option
def key(slug: str, as_json: bool) -> None:
    """Print a new admin key, for an organisation that has lost its own."""
    open_existing_service()
    from airlock_core.tenants.api_keys import create_key

    _show_key(slug, create_key(_find(slug), name="Made on the server", role="admin")[1], as_json)


@org.command("list")
@json_option
def list_organisations(as_json: bool) -> None:
    """List the organisations that are admitted."""
    open_existing_service()
    from airlock_core.models import Organisation

    admitted = list(Organisation.objects.order_by("slug").values("slug", "kind", "name"))
    if as_json:
        print_json(admitted)
        return
    for each in admitted:
        say(f"{each['slug']}  {each['kind']}  {each['name']}")


_url_option = click.option(
    "--url", envvar="AIRLOCK_URL", default=DEFAULT_URL, show_default=True, help="Where people reach the service."
)


@org.command()
@click.argument("slug")
@click.option("--role", type=click.Choice(["viewer", "operator", "admin"]), default="admin", show_default=True)
@_url_option
@json_option
def invite(slug: str, role: str, url: str, as_json: bool) -> None:
    """Print a link by which one person joins the organisation in the console."""
    open_existing_service()
    from airlock_core.console import links

    path = links.invite(_find(slug), invitee="whoever holds its link", role=role, by=links.ON_THE_SERVER)
    _show_link(f"An invitation to {slug}. It works once, for {links.INVITATION_LIFE.days} days", url, path, as_json)


@org.command()
@click.argument("username")
@_url_option
@json_option
def recover(username: str, url: str, as_json: bool) -> None:
    """Remove a person's password and second factor, and print a link that signs them in."""
    open_existing_service()
    from airlock_core.console import recovery

    _show_link(f"This signs {username} in once, to set a new password", url, recovery.recover(username), as_json)


def _find(slug: str) -> "Organisation":
    from airlock_core.models import Organisation

    if organisation := Organisation.objects.filter(slug=slug).first():
        return organisation
    raise NotFound(f"There is no organisation {slug!r}.")


def _show_link(meaning: str, url: str, path: str, as_json: bool) -> None:
    if as_json:
        print_json({"url": url.rstrip("/") + path})
    else:
        say(f"{meaning}:\n{url.rstrip('/')}{path}")


def _show_key(slug: str, secret: str, as_json: bool) -> None:
    if as_json:
        print_json({"slug": slug, "api_key": secret})
    else:
        say(f"The admin key of {slug}, shown only now:\n{secret}")
        tell(f"To let a person into the console, run: airlock org invite {slug}")
