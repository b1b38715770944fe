"""Holds a lab's tools, model providers and policy, ready to use, in each process until the lab's revision changes."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from django.conf import settings

from airlock_core.errors import BadInput
from airlock_core.tools.tags import ALL_TAGS, Tag
from broker.budgets.prices import Price
from broker.calls.scrubbing import Scrubber
from broker.models import ModelProvider, ToolServer
from broker.policy.deciding import Policy
from broker.policy.versions import current_policy
from broker.tools.credentials import Credential
from broker.tools.names import portable_name
from broker.tools.schemas import ArgumentSchema
from evidence.log.reading import open_entry
from evidence.runs.tagging import confirmed_tags


@dataclass
class Upstream:
    name: str
    kind: str
    url: str
    credential: Credential
    scrubber: Scrubber
    status_only: bool = False
    vetted: str = ""
    session: dict[str, str] | None = field(default=None, repr=False)
    """For an MCP server: the headers that its handshake agreed on, for requests that are no run's own."""
    server_id: str = ""

    def clean(self, value: Any) -> Any:
        return self.credential.token_scrubber.clean(self.scrubber.clean(value))


@dataclass(frozen=True)
class ReadyTool:
    name: str
    upstream: Upstream
    definition: dict[str, Any]
    route: dict[str, Any] | None
    tags: frozenset[Tag]
    price: int
    suspended: bool

    @cached_property
    def _schema(self) -> ArgumentSchema:
        return ArgumentSchema(self.definition.get("inputSchema", {}))

    def fault_in(self, arguments: Any) -> str | None:
        try:
            return self._schema.fault_in(arguments)
        except BadInput as error:
            return f"they cannot be checked, as the tool's schema is {error.detail}"


@dataclass(frozen=True)
class ReadyProvider:
    name: str
    kind: str
    url: str
    credential: Credential
    scrubber: Scrubber
    prices: dict[str, Price]


@dataclass(frozen=True)
class Setup:
    revision: str
    tools: dict[str, ReadyTool]
    policy: Policy
    providers: dict[str, ReadyProvider] = field(default_factory=dict)
    confirmed_tags: dict[str, frozenset[Tag]] = field(default_factory=dict)
    scrubber: Scrubber = field(default_factory=lambda: Scrubber([]))

    @cached_property
    def dotted_names(self) -> dict[str, str]:
        """Return each tool's `server.tool` by its portable name."""
        return {portable_name(name): name for name in self.tools}

    @cached_property
    def _by_words(self) -> dict[tuple[str, ...], str]:
        return {_words_of(spelling): name for name in self.tools for spelling in (name, portable_name(name))}

    def tool_offered_as(self, name: str) -> str | None:
        """Find the tool that a client offers its model under this name, such as `mcp__airlock__bank__pay`."""
        words = _words_of(name[-1000:])
        return next(filter(None, (self._by_words.get(words[start:]) for start in range(len(words)))), None)


def _words_of(name: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[a-z0-9]+", name.lower()))


_setups: dict[int, Setup] = {}


def setup_of(log_id: int, revision: str) -> Setup:
    setup = _setups.get(log_id)
    if setup is None or setup.revision != revision:
        setup = _setups[log_id] = _load(log_id, revision)
    return setup


def scrubber_for(credentials: Iterable[Credential]) -> Scrubber:
    of_stdio = [
        value for entry in settings.AIRLOCK_STDIO_SERVERS.values() for value in entry.get("secrets", {}).values()
    ]
    return Scrubber([*of_stdio, *(secret for credential in credentials for secret in credential.secrets)])


def upstream_of(server: ToolServer) -> Upstream:
    """Return a server as it is needed for a request that is no call."""
    credential = Credential.unsealed(server.sealed_credential)
    return Upstream(server.name, server.kind, server.url, credential, scrubber_for([credential]))


def _load(log_id: int, revision: str) -> Setup:
    servers = list(ToolServer.objects.filter(log_id=log_id).prefetch_related("tools"))
    credentials = [Credential.unsealed(server.sealed_credential) for server in servers]
    providers = {row: Credential.unsealed(row.sealed_credential) for row in ModelProvider.objects.filter(log_id=log_id)}
    # One server can echo another's secret, so all of the lab's are removed from every result.
    scrubber, tags = scrubber_for([*credentials, *providers.values()]), confirmed_tags(log_id)
    ready_providers = {
        row.name: ReadyProvider(
            row.name, row.kind, row.url, credential, scrubber, {model: Price.of(p) for model, p in row.prices.items()}
        )
        for row, credential in providers.items()
    }
    tools = _ready_tools(log_id, servers, credentials, scrubber, tags)
    return Setup(revision, tools, current_policy(log_id), ready_providers, tags, scrubber)


def _ready_tools(
    log_id: int,
    servers: list[ToolServer],
    credentials: list[Credential],
    scrubber: Scrubber,
    tags: dict[str, frozenset[Tag]],
) -> dict[str, ReadyTool]:
    ready = {}
    for server, credential in zip(servers, credentials, strict=True):
        vetted = open_entry(log_id, server.verdict_seq).header["facts"]["decision"] if server.verdict_seq else ""
        upstream = Upstream(server.name, server.kind, server.url, credential, scrubber, server.status_only, vetted)
        upstream.server_id = server.pk
        for tool in server.tools.all():
            name, definition = f"{server.name}.{tool.name}", json.loads(tool.definition or "{}")
            ready[name] = ReadyTool(
                name, upstream, definition, tool.route, tags.get(name, ALL_TAGS), tool.price, tool.suspended
            )
    return ready
