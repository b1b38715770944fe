import click

from airlock_core.errors import NotFound
from airlock_core.startup import open_service
from airlock_core.terminal import json_option, print_json, say


@click.group()
def org() -> None:
    """Admit organisations. Run it on the server, with the service's own settings."""


@org.command()
@click.argument("slug")
@click.option("--kind", required=True, type=click.Choice(["lab", "provider", "auditor", "consortium"]))
@click.option("--name", default="", help="As reports and pages show it.")
@json_option
def add(slug: str, kind: str, name: str, as_json: bool) -> None:
    """Add an organisation, and print its first admin key."""
    open_service()
    from airlock_core.organisations import admit

    _show_key(slug, admit(slug=slug, kind=kind, name=name[:200])[1], as_json)


@org.command()
@click.argument("slug")
@json_option
def key(slug: str, as_json: bool) -> None:
    """Print a new admin key, for an organisation that has lost its own."""
    open_service()
    from airlock_core.api_keys import create_key
    from airlock_core.models import Organisation, Role

    organisation = Organisation.objects.filter(slug=slug).first()
    if organisation is None:
        raise NotFound(f"There is no organisation {slug!r}.")
    _show_key(slug, create_key(organisation, name="Made on the server", role=Role.ADMIN)[1], as_json)


def _show_key(slug: str, secret: str, as_json: bool) -> None:
    if as_json:
        print_json({"slug": slug, "api_key": secret})
    else:
        say(f"The admin key of {slug}, shown only now:\n{secret}")
