"""Defines `airlock models`, which registers a lab's model providers."""

import os
from typing import Any
from urllib.parse import quote, urlsplit

import click

from airlock_core.client import Client, Refused
from airlock_core.commands.terminal import json_option, print_json, say, tell
from airlock_core.errors import BadInput, Conflict
from broker.budgets.prices import written_price
from broker.model_calls.protocols.credentials import credential_for

_USUAL_URLS = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}
_ADDED_BY_THE_SDK = {"openai": ("/chat/completions", "/responses"), "anthropic": ("/v1/messages", "/v1")}
_PRICE = "MODEL=IN,OUT[,CACHED[,WRITE]]"
_key_from_option = click.option("--key-from", metavar="VARIABLE", help="Where its key is. By default NAME_API_KEY.")


@click.group()
def models() -> None:
    """Register the model APIs that the lab's agents may use."""


@models.command()
@click.argument("name")
@click.option(
    "--kind", type=click.Choice(list(_USUAL_URLS)), help="Its protocol. By default `openai`, or as NAME says."
)
@click.option("--url", help="The base URL, as its SDK takes it. It is needed unless NAME is `openai` or `anthropic`.")
@_key_from_option
@click.option("--no-key", is_flag=True, help="It needs no key.")
@click.option("--price", "prices", metavar=_PRICE, multiple=True, help="For a million tokens.")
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
        body["credential"] = credential_for(body["kind"], _key_of(name, key_from))
    try:
        added = Client().post("/model-providers", {**body, "prices": dict(map(written_price, prices))})
    except Refused as refusal:
        if refusal.code != "name-taken":
            raise
        advice = "Change it with `airlock models price` or `key`, or `remove` it first."
        raise Conflict(f"{refusal.detail} {advice}", code=refusal.code) from None
    for ending in _ADDED_BY_THE_SDK[body["kind"]]:
        if urlsplit(url).path.rstrip("/").endswith(ending):
            tell(f"Warning: a base URL seldom ends in {ending}, since that is added to it for each request.")
    if as_json:
        print_json(added)
    else:
        tell(f"Added {name}. Use it with: airlock run --model {name} -- COMMAND")


@models.command("price")
@click.argument("name")
@click.argument("prices", metavar=f"{_PRICE}...", nargs=-1, required=True)
def set_prices(name: str, prices: tuple[str, ...]) -> None:
    """Price models, for a million tokens. The provider's other prices stay."""
    client, given = Client(), dict(map(written_price, prices))
    earlier = client.get(_path_of(name))["prices"]
    client.put(f"{_path_of(name)}/prices", {"prices": earlier | given})
    tell(f"Priced {', '.join(given)}, from the next call on.")


@models.command("key")
@click.argument("name")
@_key_from_option
def replace_key(name: str, key_from: str | None) -> None:
    """Replace a provider's key."""
    client = Client()
    kind = client.get(_path_of(name))["kind"]
    client.put(f"{_path_of(name)}/credential", credential_for(kind, _key_of(name, key_from)))
    tell(f"Replaced the key of {name}.")


@models.command()
@click.argument("name")
def remove(name: str) -> None:
    """Remove a provider, with its key and its prices."""
    Client().request("DELETE", _path_of(name))
    tell(f"Removed {name}.")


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


def _path_of(name: str) -> str:
    return f"/model-providers/{quote(name, safe='')}"


def _key_of(name: str, key_from: str | None) -> str:
    """Read a provider's key from the environment. A failure does not repeat `key_from`, which may be a key itself."""
    usual = f"{name.upper().replace('-', '_')}_API_KEY"
    if key := os.environ.get(key_from or usual, "").strip():
        return key
    if key_from:
        raise BadInput("--key-from takes the name of an environment variable, and that one is not set.")
    raise BadInput(f"The provider's key was not found. Set {usual}, or use --key-from, or add it with --no-key.")
