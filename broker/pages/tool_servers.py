"""Lets a lab add a tool server, tag its tools, accept changed definitions and replace its credential."""

import json
from collections.abc import Iterator
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.template.defaultfilters import pluralize
from django.urls import reverse

from airlock_core.console.differences import line_difference
from airlock_core.console.forms import Form, checked, text_area
from airlock_core.console.navigation import Group, Nav
from airlock_core.console.rendering import paged, show
from airlock_core.console.routing import Need, action, done, needs_you, page
from airlock_core.errors import BadInput, Unreachable
from airlock_core.parsing import json_text
from airlock_core.tenants.access import Actor, Permission
from airlock_core.tools.tags import Tag
from broker.api.tool_servers import Acceptance, CredentialBody, NewServer, ServerTerms, describe_tools
from broker.budgets.money import spelled
from broker.models import ServerKind, Tool
from broker.tools import registry
from broker.tools.credentials import Credential
from evidence.log.reading import own_log
from evidence.runs.tagging import confirmed_tags

READ, CONFIGURE = Permission.READ_LAB, Permission.CONFIGURE_LAB
_KINDS = [(ServerKind.MCP, "MCP server"), (ServerKind.HTTP, "HTTP API"), (ServerKind.STDIO, "Local MCP server (stdio)")]


def _secret_field(label: str) -> forms.CharField:
    return forms.CharField(label=label, required=False, widget=forms.PasswordInput({"autocomplete": "new-password"}))


class CredentialForm(Form):
    """Takes a server's credential. A secret is the one thing that a form does not send back."""

    header = forms.CharField(required=False, help_text="Such as Authorization.")
    value = _secret_field("Header's value")
    token_url = forms.CharField(label="Token URL", required=False)
    client_id = forms.CharField(label="Client id", required=False)
    client_secret = _secret_field("Client secret")
    scope = forms.CharField(required=False)
    resource = forms.CharField(required=False)

    def credential(self) -> dict[str, str]:
        return {name: self.cleaned_data[name] for name in CredentialForm.base_fields if self.cleaned_data[name]}


class ServerForm(CredentialForm):
    name = forms.CharField(help_text="Agents call its tools as name.tool.")
    kind = forms.ChoiceField(choices=_KINDS)
    url = forms.CharField(label="URL", help_text="For a local server, its name in AIRLOCK_STDIO_SERVERS.")
    openapi = forms.CharField(label="OpenAPI document", required=False, widget=text_area(2, code=True))
    tools = forms.CharField(label="Or its tools", required=False, widget=text_area(4, code=True))
    status_only = forms.BooleanField(label="Log neither arguments nor results", required=False)
    openapi.help_text = "Its URL, or the JSON itself."
    tools.help_text = 'As JSON: [{"name": "search", "method": "GET", "path": "/search"}]'

    def body(self) -> dict[str, Any]:
        given = self.cleaned_data
        body = {name: given[name] for name in ("name", "kind", "url", "status_only")}
        if document := given["openapi"]:
            body["openapi"] = json_text.parse(document, "The document") if document.startswith("{") else document
        if given["tools"]:
            body["tools"] = json_text.parse(given["tools"], "The list of tools")
        return {**body, "credential": self.credential() or None}

    def field_at(self, place: str) -> str | None:
        return None if place.startswith("tools.") else super().field_at(place)


@page("/tool-servers", READ, nav=Nav("Tool servers", 10, Group.SET_UP))
def tool_servers(request: HttpRequest, actor: Actor) -> HttpResponse:
    listing, confirmed = paged(request, registry.own_servers(actor), "name"), confirmed_tags(own_log(actor).pk)
    for server in listing.rows:
        server.credential = Credential.unsealed(server.sealed_credential).kind
        server.changed = sum(tool.suspended for tool in server.tools.all())
        server.untagged = sum(f"{server.name}.{tool.name}" not in confirmed for tool in server.tools.all())
    return show(request, "broker/tool_servers.html", listing=listing)


@page("/tool-servers/-/new", CONFIGURE, post=CONFIGURE)
def new_tool_server(request: HttpRequest, actor: Actor) -> HttpResponse:
    form = ServerForm.of(request)
    if form.is_valid():
        with form.catching():
            server = registry.register_server(actor, own_log(actor), **checked(NewServer, form.body()))
            return done(request, f"{server.name} was added. Now confirm its tools' tags.", "tool_server", server.name)
    return show(request, "broker/new_tool_server.html", form=form)


def _spelled(definition: Any) -> str:
    return "" if definition is None else json.dumps(definition, indent=2, ensure_ascii=False)


@page("/tool-servers/<name:name>", READ, post=CONFIGURE)
def tool_server(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    server, form = registry.access_server(actor, name), CredentialForm.of(request)
    if form.is_valid():
        with form.catching():
            registry.rotate_credential(actor, server, checked(CredentialBody, form.credential()))
            return done(request, "The credential was replaced.", "tool_server", name)
    tools = describe_tools(server)
    for tool in tools:
        tool["price"] = spelled(tool["price"])
        tool["ticked"] = tool["suggested_tags"] if tool["tags"] is None else tool["tags"]
        tool["lines"] = tool["suspended"] and line_difference(_spelled(tool["definition"]), _spelled(tool["offered"]))
    credential = Credential.unsealed(server.sealed_credential).kind
    shown = {"server": server, "tools": tools, "tags": [tag.value for tag in Tag], "credential": credential}
    return show(request, "broker/tool_server.html", form=form, **shown)


@action("/tool-servers/<name:name>/tags", CONFIGURE)
def tag_tool(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    """Confirm the tool whose button was pressed, or all, and with it every tool that was changed on the page."""
    server, posted, given = registry.access_server(actor, name), request.POST, []
    prices = dict(server.tools.values_list("name", "price"))
    for tool in (tool for tool in prices if f"shown.{tool}" in posted):
        tags, price = posted.getlist(f"tags.{tool}"), posted.get(f"price.{tool}") or "0"
        was_changed = {*tags, price} != set(posted.get(f"shown.{tool}", "").split())
        if was_changed or "all" in posted or tool == posted.get("tool"):
            given.append({"name": tool, "tags": tags, "price": price})
    if not given:
        raise BadInput("None of the server's tools was changed or chosen, so nothing was confirmed.")
    tools = checked(ServerTerms, {"tools": given})["tools"]
    for terms in (terms for terms in tools if terms["price"] == prices[terms["name"]]):
        del terms["price"]
    registry.configure_tools(actor, server, tools)
    whose = given[0]["name"] if len(given) == 1 else f"{len(given):,} tools"
    return done(request, f"The tags of {whose} are confirmed.", "tool_server", name)


@action("/tool-servers/<name:name>/accept", CONFIGURE)
def accept_definition(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    server = registry.access_server(actor, name)
    given = checked(Acceptance, {field: request.POST.get(field) for field in ("tool", "digest")})
    registry.accept_change(actor, server, given["tool"], given["digest"])
    return done(request, f"The change to {given['tool']} is accepted.", "tool_server", name)


@action("/tool-servers/<name:name>/refresh", Permission.OPERATE_LAB)
def refresh_tools(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    registry.rediscover(registry.access_server(actor, name))
    if registry.access_server(actor, name).error:
        raise Unreachable("The server could not be asked, so nothing was compared.")
    return done(request, "Its tools were compared with the pinned ones.", "tool_server", name)


@action("/tool-servers/<name:name>/remove", CONFIGURE)
def remove_tool_server(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    registry.remove_server(actor, registry.access_server(actor, name))
    return done(request, f"{name} was removed.", "tool_servers")


@needs_you(CONFIGURE)
def untagged_tools(actor: Actor) -> Iterator[Need]:
    log = own_log(actor)
    tools = Tool.objects.filter(server__log=log).values_list("server__name", "name")
    if count := len({f"{server}.{tool}" for server, tool in tools} - confirmed_tags(log.pk).keys()):
        text = f"{count:,} {pluralize(count, 'tool has,tools have')} no confirmed tags, so the worst is assumed."
        yield Need(text, reverse("tool_servers"), "Confirm tags")
