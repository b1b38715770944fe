import json
from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from airlock_core.api.fields import Body, count_field, pattern_field
from airlock_core.api.routing import route
from airlock_core.tenants.access import Actor, Permission
from airlock_core.tools.tags import suggest_tags
from broker.budgets.money import Money
from broker.models import ServerKind, Tool, ToolServer
from broker.tools import registry
from broker.tools.credentials import Credential
from broker.tools.discovery import MAX_TOOLS
from broker.tools.names import TOOL_NAME
from broker.upstreams.http_api import METHODS
from evidence.api.traces import tags_field
from evidence.log.reading import own_log
from evidence.runs.tagging import confirmed_tags

_OWN_HEADERS = ("host", "content-length", "content-type", "transfer-encoding", "connection", "accept")


def _secret_field() -> serializers.RegexField:
    messages = {"invalid": "Must be printable ASCII."}
    return serializers.RegexField(
        r"^[ -~]+\Z", max_length=8192, required=False, write_only=True, error_messages=messages
    )


class CredentialBody(Body):
    """Either `header` and `value`, or OAuth client credentials: `token_url`, `client_id` and `client_secret`."""

    header = pattern_field(
        r"^[A-Za-z0-9_-]+\Z",
        "A header's name has only letters, digits, hyphens and underscores.",
        max_length=100,
        required=False,
    )
    value = _secret_field()
    token_url = serializers.CharField(max_length=2000, required=False)
    client_id = serializers.CharField(max_length=1000, required=False)
    client_secret = _secret_field()
    scope = serializers.CharField(max_length=2000, required=False)
    resource = serializers.CharField(max_length=2000, required=False)

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        if given.keys() != {"header", "value"} and given.keys() - {"scope", "resource"} != {
            "token_url",
            "client_id",
            "client_secret",
        }:
            raise serializers.ValidationError(
                "Give `header` and `value`, or `token_url`, `client_id` and `client_secret`."
            )
        if given.get("header", "").lower() in _OWN_HEADERS:
            raise serializers.ValidationError({"header": "That header cannot carry a credential."})
        return given


class ToolTerms(Body):
    name = pattern_field(
        rf"^{TOOL_NAME}\Z", "A tool's name has only letters, digits and simple punctuation, with no space."
    )
    tags = tags_field(required=False, help_text="`[]` means none. Without it the tool is taken to have every tag.")
    price = Money(required=False)


class _Method(serializers.ChoiceField):
    def to_internal_value(self, data: Any) -> str:
        return super().to_internal_value(str(data).upper())


class ToolBody(ToolTerms):
    description = serializers.CharField(max_length=20_000, required=False, allow_blank=True)
    method = _Method(METHODS, required=False)
    path = pattern_field(
        r"^/[^\s#]*\Z", "A path begins with a slash, and has no space and no #.", max_length=2000, required=False
    )
    input_schema = serializers.DictField(required=False)


class NewServer(Body):
    name = pattern_field(
        r"^[A-Za-z0-9][A-Za-z0-9_-]*\Z",
        "Use letters, digits, hyphens and underscores, and begin with a letter or digit.",
        max_length=64,
    )
    kind = serializers.ChoiceField(ServerKind.values)
    url = serializers.CharField(
        max_length=2000, help_text="For `stdio`: a name from the service's AIRLOCK_STDIO_SERVERS."
    )
    credential = CredentialBody(required=False, allow_null=True)
    tools = serializers.ListField(child=ToolBody(), default=list, max_length=MAX_TOOLS)
    openapi = serializers.JSONField(source="openapi_document", required=False, help_text="A document, or its URL.")
    status_only = serializers.BooleanField(
        default=False, help_text="Log neither arguments nor results, as for the egress gate."
    )
    verdict = count_field(required=False, help_text="The log entry of its vetting verdict.")


class ToolAnswer(serializers.Serializer):
    name = serializers.CharField()
    definition = serializers.DictField(allow_null=True)
    digest = serializers.CharField()
    tags = serializers.ListField(child=serializers.CharField(), allow_null=True, help_text="Null until confirmed.")
    suggested_tags = serializers.ListField(child=serializers.CharField())
    price = Money()
    suspended = serializers.BooleanField()
    offered = serializers.DictField(allow_null=True, help_text="While it is suspended: what the server offers now.")
    offered_digest = serializers.CharField()


def describe_tools(server: ToolServer) -> list[dict[str, Any]]:
    confirmed = confirmed_tags(server.log_id)

    def described(tool: Tool) -> dict[str, Any]:
        pinned, offered = json.loads(tool.definition or "null"), json.loads(tool.offered or "null")
        tags = confirmed.get(f"{server.name}.{tool.name}")
        return {
            **{
                "name": tool.name,
                "definition": pinned,
                "digest": registry.digest_of(tool.definition),
                "price": tool.price,
            },
            "tags": None if tags is None else sorted(tags),
            "suggested_tags": sorted(suggest_tags(tool.name, (pinned or offered).get("annotations"))),
            "suspended": tool.suspended,
            "offered": offered if tool.suspended else None,
            "offered_digest": registry.digest_of(tool.offered),
        }

    return [described(tool) for tool in sorted(server.tools.all(), key=lambda tool: tool.name)]


class RefusedTool(serializers.Serializer):
    name = serializers.CharField()
    reason = serializers.CharField()


class ServerAnswer(serializers.Serializer):
    id = serializers.CharField()
    name = serializers.CharField()
    kind = serializers.CharField()
    url = serializers.CharField()
    credential = serializers.SerializerMethodField(help_text="`header`, `oauth` or `none`. It is never given back.")
    status_only = serializers.BooleanField()
    verdict = serializers.IntegerField(source="verdict_seq", allow_null=True)
    error = serializers.CharField(help_text="Why its tools could not be listed the last time, if so.")
    tools = serializers.SerializerMethodField()
    refused_tools = serializers.SerializerMethodField(help_text="Those of its tools that cannot be offered.")

    @extend_schema_field(RefusedTool(many=True))
    def get_refused_tools(self, server: ToolServer) -> Any:
        return server.refused_tools or []

    def get_credential(self, server: ToolServer) -> str:
        return Credential.unsealed(server.sealed_credential).kind

    @extend_schema_field(ToolAnswer(many=True))
    def get_tools(self, server: ToolServer) -> Any:
        return ToolAnswer(describe_tools(server), many=True).data


@route(
    "POST",
    "/tool-servers",
    Permission.CONFIGURE_LAB,
    body=NewServer,
    answer=ServerAnswer,
    status=201,
    slow=True,
)
def register_tool_server(actor: Actor, **fields: Any) -> ToolServer:
    """Register a tool server.

    An MCP server's tools are discovered. An HTTP API's are listed in `tools`, or read from `openapi`.
    """
    return registry.register_server(actor, own_log(actor), **fields)


@route("GET", "/tool-servers", Permission.READ_LAB, answer=ServerAnswer, order="name")
def list_tool_servers(actor: Actor) -> QuerySet[ToolServer]:
    return registry.own_servers(actor)


@route("GET", "/tool-servers/<name:name>", Permission.READ_LAB, answer=ServerAnswer)
def get_tool_server(actor: Actor, name: str) -> ToolServer:
    return registry.access_server(actor, name)


class ServerTerms(Body):
    tools = serializers.ListField(child=ToolTerms(), default=list, max_length=MAX_TOOLS)
    verdict = count_field(default=None)


@route("PATCH", "/tool-servers/<name:name>", Permission.CONFIGURE_LAB, body=ServerTerms, answer=ServerAnswer)
def configure_tool_server(actor: Actor, name: str, **terms: Any) -> ToolServer:
    """Confirm tags, set prices, or name a vetting verdict."""
    registry.configure_tools(actor, registry.access_server(actor, name), **terms)
    return registry.access_server(actor, name)


@route("DELETE", "/tool-servers/<name:name>", Permission.CONFIGURE_LAB)
def remove_tool_server(actor: Actor, name: str) -> None:
    registry.remove_server(actor, registry.access_server(actor, name))


@route("PUT", "/tool-servers/<name:name>/credential", Permission.CONFIGURE_LAB, body=CredentialBody)
def rotate_credential(actor: Actor, name: str, **fields: str) -> None:
    registry.rotate_credential(actor, registry.access_server(actor, name), fields)


@route("POST", "/tool-servers/<name:name>/refresh", Permission.OPERATE_LAB, answer=ServerAnswer, slow=True)
def refresh_tool_server(actor: Actor, name: str) -> ToolServer:
    """Compare a server's tools with the pinned ones now. The service also does so on its own."""
    registry.rediscover(registry.access_server(actor, name))
    return registry.access_server(actor, name)


class Acceptance(Body):
    tool = serializers.CharField(max_length=128)
    digest = serializers.CharField(max_length=64, allow_blank=True, help_text="The tool's `offered_digest`.")


@route("POST", "/tool-servers/<name:name>/accept", Permission.CONFIGURE_LAB, body=Acceptance, answer=ServerAnswer)
def accept_tool_change(actor: Actor, name: str, tool: str, digest: str) -> ToolServer:
    registry.accept_change(actor, registry.access_server(actor, name), tool, digest)
    return registry.access_server(actor, name)
