"""Keeps a lab's tool servers and their tools.

Each definition is pinned: one that changes is suspended until accepted.
"""

import json
from collections.abc import Mapping, Sequence
from hashlib import sha256
from typing import Any

from django.db.models import Q, QuerySet

from airlock_core import clock
from airlock_core.errors import BadInput, Conflict, Unreachable
from airlock_core.http import outbound
from airlock_core.operations.alarms import clear_alarm, raise_alarm
from airlock_core.parsing.json_text import storable
from airlock_core.tenants.access import Actor, one_of
from broker.budgets.controls import bump_revision
from broker.models import ServerKind, Tool, ToolServer
from broker.tools.credentials import Credential
from broker.tools.discovery import discover, http_tools, mcp_tools
from broker.upstreams.mcp_stdio import address_of
from evidence.formats.headers import Kind
from evidence.log.appending import Appender, appending
from evidence.log.reading import entry_of_kind
from evidence.models import Log
from evidence.runs.tagging import confirm_tags, forget_tags

MAX_SERVERS = 500


def own_servers(actor: Actor) -> QuerySet[ToolServer]:
    return ToolServer.objects.filter(log__lab=actor.organisation).prefetch_related("tools")


def access_server(actor: Actor, name_or_id: str) -> ToolServer:
    return one_of(own_servers(actor).filter(Q(name=name_or_id) | Q(pk=name_or_id)), "tool server")


def digest_of(definition: str) -> str:
    return sha256(definition.encode()).hexdigest() if definition else ""


def register_server(
    actor: Actor,
    log: Log,
    *,
    name: str,
    kind: str,
    url: str,
    credential: Mapping[str, Any] | None = None,
    tools: Sequence[Mapping[str, Any]] = (),
    openapi_document: Any = None,
    status_only: bool = False,
    verdict: int | None = None,
) -> ToolServer:
    """Register a tool server.

    For an MCP server `tools` confirms tags and sets prices; for an HTTP API it also defines the tools.
    """
    secret = Credential(credential or {})
    if kind == ServerKind.STDIO:
        url = address_of(url, log.name)
    else:
        outbound.check_url(url)
    _check_credential(secret)
    if verdict is not None:
        entry_of_kind(log.pk, verdict, Kind.TOOL_VETTED)
    server = ToolServer(log=log, name=name, kind=kind, url=url, sealed_credential=secret.sealed(), verdict_seq=verdict)
    server.status_only, server.checked_at = status_only, clock.now()
    rows = http_tools(server, tools, openapi_document) if kind == ServerKind.HTTP else mcp_tools(server)
    if unknown := [given["name"] for given in tools if given["name"] not in rows]:
        raise BadInput(
            f"The server has no tool {unknown[0]!r}. It has: {', '.join(list(rows)[:50])}.", code="unknown-tool"
        )
    server.status_only |= any(_asks_for_status_only(tool) for tool in rows.values())
    for given in tools:
        rows[given["name"]].price = given.get("price", 0)
    with appending(log.pk) as appender:
        if log.tool_servers.filter(name=name).exists():
            raise Conflict(f"There is a tool server {name!r} already.", code="name-taken")
        if log.tool_servers.count() >= MAX_SERVERS:
            raise Conflict(f"A lab may have at most {MAX_SERVERS} tool servers.", code="too-many")
        server.save()
        Tool.objects.bulk_create(rows.values())
        pins = {tool.name: digest_of(tool.definition) for tool in rows.values()}
        facts = {"kind": kind, "tools": pins, "status_only": int(server.status_only)}
        _log_change(
            appender, actor, server, "added", facts, {"url": url, "tools": [t.definition for t in rows.values()]}
        )
        confirmed = {f"{name}.{given['name']}": given["tags"] for given in tools if "tags" in given}
        forget_tags(actor, log.pk, {f"{name}.{tool}" for tool in rows} - confirmed.keys())
        confirm_tags(actor, log.pk, confirmed)
    return server


def _asks_for_status_only(tool: Tool) -> bool:
    """Tell whether a tool asks that its arguments and results stay out of the log, as the egress gate's do.

    Reports count such calls, since the monitor cannot see into them.
    """
    return (json.loads(tool.definition).get("_meta") or {}).get("airlock/status-only") is True


def _check_credential(credential: Credential) -> None:
    if credential.kind == "oauth":
        outbound.check_url(credential.fields["token_url"])


def _log_change(
    log: Appender, actor: Actor, server: ToolServer, change: str, facts: Any = (), payload: Any = None
) -> None:
    log.append(
        Kind.SERVER_CHANGED, {"by": actor.name, "server": server.name, "change": change, **dict(facts)}, payload=payload
    )
    bump_revision(log.log_id)


def rediscover(server: ToolServer) -> None:
    """Compare what an MCP server offers now with what is pinned. A server that cannot be asked changes nothing."""
    if server.kind == ServerKind.HTTP:
        return
    row = ToolServer.objects.filter(pk=server.pk)
    try:
        offered = discover(server)
    except (Unreachable, BadInput) as error:
        row.update(checked_at=clock.now(), recheck=False, error=storable(error.detail))
        return
    with appending(server.log_id) as log:
        if not row.update(checked_at=clock.now(), recheck=False, error="", refused_tools=server.refused_tools):
            return
        known = {tool.name: tool for tool in Tool.objects.filter(server=server)}
        for name in sorted(known.keys() | offered.keys()):
            tool = known.get(name) or Tool(server=server, name=name)
            if tool.offered != offered.get(name, ""):
                tool.offered = offered.get(name, "")
                _save_tool(log, tool, {"change": "suspended" if tool.suspended else "restored"})


def _save_tool(log: Appender, tool: Tool, facts: dict[str, Any]) -> None:
    name, lab_id = f"{tool.server.name}.{tool.name}", tool.server.log.lab_id
    log.append(Kind.TOOL_CHANGED, {"tool": name, "digest": digest_of(tool.offered), **facts}, payload=tool.offered)
    tool.save() if tool.definition or tool.offered else tool.delete()
    bump_revision(log.log_id)
    if tool.suspended:
        raise_alarm(
            lab_id,
            "tool-changed",
            name,
            f"The definition of {name} changed. It is suspended until an admin accepts it.",
        )
    else:
        clear_alarm(lab_id, "tool-changed", name)


def accept_change(actor: Actor, server: ToolServer, tool_name: str, digest: str) -> None:
    """Accept a tool's changed definition.

    `digest` is that of the definition that the admin read, so a second change cannot slip in behind it.
    """
    with appending(server.log_id) as log:
        tool = one_of(Tool.objects.filter(server=server), "tool", name=tool_name)
        if digest_of(tool.offered) != digest:
            raise Conflict("The server now offers another definition. Read that one first.", code="definition-moved")
        tool.definition = tool.offered
        _save_tool(log, tool, {"change": "accepted", "by": actor.name})


def configure_tools(
    actor: Actor, server: ToolServer, tools: Sequence[Mapping[str, Any]], verdict: int | None = None
) -> None:
    """Confirm tags, set prices, and name the server's vetting verdict."""
    with appending(server.log_id) as log:
        if unknown := {tool["name"] for tool in tools} - set(server.tools.values_list("name", flat=True)):
            raise BadInput(f"The server has no tool {min(unknown)!r}.", code="unknown-tool")
        if prices := {tool["name"]: tool["price"] for tool in tools if "price" in tool}:
            for name, price in prices.items():
                server.tools.filter(name=name).update(price=price)
            _log_change(
                log, actor, server, "priced", {"billionths": {name: str(price) for name, price in prices.items()}}
            )
        if verdict is not None:
            entry_of_kind(server.log_id, verdict, Kind.TOOL_VETTED)
            ToolServer.objects.filter(pk=server.pk).update(verdict_seq=verdict)
            _log_change(log, actor, server, "vetted", {"verdict": verdict})
        confirm_tags(actor, server.log_id, {f"{server.name}.{t['name']}": t["tags"] for t in tools if "tags" in t})


def rotate_credential(actor: Actor, server: ToolServer, fields: Mapping[str, Any]) -> None:
    _check_credential(Credential(fields))
    with appending(server.log_id) as log:
        server.refresh_from_db()
        server.sealed_credential = Credential.unsealed(server.sealed_credential).replaced_by(fields).sealed()
        server.save(update_fields=["sealed_credential"])
        _log_change(log, actor, server, "credential-rotated")


def remove_server(actor: Actor, server: ToolServer) -> None:
    """Remove a tool server.

    Its tags stay for the runs that used it, and a later server of the same name does not inherit them.
    """
    with appending(server.log_id) as log:
        for tool in server.tools.all():
            clear_alarm(server.log.lab_id, "tool-changed", f"{server.name}.{tool.name}")
        _log_change(log, actor, server, "removed")
        server.delete()
