"""Defines `airlock models`, which registers a lab's model providers."""

import os
from typing import Any

import click

from airlock_core.client import Client
from airlock_core.commands.terminal import json_option, print_json, say, tell
from airlock_core.errors import BadInput
from broker.budgets.prices import written_price
from broker.model_calls.protocols.credentials import credential_for

_USUAL_URLS = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}


@click.group()
def models() -> None:
    """Register the model APIs that the lab's agents may use."""


@models.command()
@click.argument("name")
@click.option(
    "--kind", type=click.Choice(list(_USUAL_URLS)), help="Its protocol. By default `openai`, or as NAME says."
)
@click.option("--url", help="The base URL, as its SDK takes it. It is needed unless NAME is `openai` or `anthropic`.")
@click.option("--key-from", metavar="VARIABLE", help="Where its key is. By default NAME_API_KEY.")
@click.option("--no-key", is_flag=True, help="It needs no key.")
@click.option("--price", "prices", metavar="MODEL=IN,OUT[,CACHED[,WRITE]]", multiple=True, help="For a million tokens.")
@json_option
def add(
    name: str,
    kind: str | None,
    url: str | None,
    key_from: str | None,
    no_key: bool,
    prices: tuple[str, ...],
    as_json: bool,
) -> None:
    """Register a provider. The service keeps its key, so that no agent needs it."""
    if not (url := url or _USUAL_URLS.get(name)):
        raise BadInput(f"Give the address of {name} with --url.")
    body: dict[str, Any] = {"name": name, "kind": kind or (name if name in _USUAL_URLS else "openai"), "url": url}
    if not no_key:
        variable = key_from or f"{name.upper().replace('-', '_')}_API_KEY"
        if not (key := os.environ.get(variable, "").strip()):
            raise BadInput("The provider's key was not found. Set NAME_API_KEY, or use --key-from or --no-key.")
        body["credential"] = credential_for(body["kind"], key)
    added = Client().post("/model-providers", {**body, "prices": dict(map(written_price, prices))})
    if as_json:
        print_json(added)
    else:
        tell(f"Added {name}. Use it with: airlock run --model {name} -- COMMAND")


@models.command("list")
@json_option
def list_providers(as_json: bool) -> None:
    """List the lab's providers, and the models that have a price."""
    providers = list(Client().each("/model-providers"))
    if as_json:
        return print_json(providers)
    for each in providers:
        say(f"{each['name']}  {each['kind']}  {each['url']}  priced: {', '.join(each['prices']) or 'none'}")
    return None
