"""Defines the command `airlock egress`."""

import asyncio
import functools
import importlib.util
import logging
import os
import socket
import sys
from contextlib import nullcontext

import click

from airlock_core.commands.terminal import tell
from airlock_core.errors import BadInput, MissingExtra, Unavailable
from airlock_core.sandbox.origins import is_loopback, named_origin
from broker.egress.settings import Settings, read_settings


@click.group()
def egress() -> None:
    """Run the egress gate, which allows search and fetch on one domain and nothing else."""


@egress.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="Any but loopback needs AIRLOCK_EGRESS_TOKEN.")
@click.option("--port", type=click.IntRange(0, 65535), default=9100, show_default=True)
def serve(host: str, port: int) -> None:
    """Serve the gate over MCP, at /mcp/."""
    settings = _settings()
    if not is_loopback(host) and not settings.token:
        raise BadInput(f"--host {host} opens the gate to other machines, so set AIRLOCK_EGRESS_TOKEN.")
    _silence_libraries()
    from broker.egress.server import serve_gate

    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise Unavailable(f"Cannot listen on {host}:{port}: {error.strerror}.") from None
    with listener, settings.audit_file.open("a") if settings.audit_file else nullcontext(sys.stderr) as audit:
        shown = f"[{host}]" if ":" in host else host
        tell(f"The gate to {settings.domain} is at http://{shown}:{listener.getsockname()[1]}/mcp/")
        serve_gate(settings, listener, audit)


@egress.command()
@click.option("--allow", metavar="URL", multiple=True, help="Another origin that signing in needs. Repeatable.")
def login(allow: tuple[str, ...]) -> None:
    """Open the gate's profile in a window, to sign in. Stop the gate first."""
    settings = _settings()
    also = [named_origin(url, "--allow") for url in allow]
    from broker.egress.login import open_profile

    @functools.cache
    def tell_once(address: str) -> None:
        tell(f"Refused {address}. If signing in needs it, name it with --allow.")

    tell(f"Opening {settings.domain} with the profile {settings.profile}. Quit the browser when you have signed in.")
    asyncio.run(open_profile(settings, also, tell_once))


def _settings() -> Settings:
    if not importlib.util.find_spec("playwright"):
        raise MissingExtra("The egress gate", "egress")
    return read_settings(os.environ)


def _silence_libraries() -> None:
    """Switch off the libraries' logging.

    Their diagnostics quote requests. Playwright reads these variables as it is imported, so this comes first.
    """
    logging.disable(logging.CRITICAL)
    for name in ("DEBUG", "DEBUGP", "PWDEBUG", "DEBUG_FILE", "CHROME_LOG_FILE", "SSLKEYLOGFILE"):
        os.environ.pop(name, None)
