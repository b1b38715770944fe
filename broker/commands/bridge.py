import asyncio
import os
import time
from typing import Any

import click
import httpx2
import jwt
from mcp import Client as McpClient
from mcp.client.streamable_http import streamable_http_client
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp_types import CallToolRequestParams, CallToolResult, ListToolsResult, TextContent
from mcp_types.version import LATEST_MODERN_VERSION

from airlock_core.client import Client
from airlock_core.commands.terminal import tell
from airlock_core.errors import AirlockError, BadInput
from broker.gateway.protocol_versions import fitted_definition, fitted_result


@click.command()
@click.option("--wait", type=click.IntRange(0, 300), default=0, help="Seconds that a held call waits for approval.")
@click.option(
    "--names",
    type=click.Choice(["dotted", "portable"]),
    default="dotted",
    help="List tools as `server.tool`, or as `server__tool`, which model APIs accept.",
)
def mcp(wait: int, names: str) -> None:
    """Serve a run's tools on standard input and output, for a client that cannot speak HTTP.

    Reads AIRLOCK_URL and AIRLOCK_RUN_TOKEN, and renews the token for as long as the run is live.
    """
    token = (os.environ.get("AIRLOCK_RUN_TOKEN") or os.environ.get("AIRLOCK_API_KEY", "")).strip()
    try:
        _claims(token)
    except jwt.PyJWTError:
        raise BadInput("Set AIRLOCK_RUN_TOKEN to the token that POST /api/v1/runs gave.") from None
    asyncio.run(_bridge(Client(api_key=token), f"wait={wait}&names={names}"))


def _claims(token: str) -> dict[str, Any]:
    return jwt.decode(token, options={"verify_signature": False})


def _dumped(model: Any) -> dict[str, Any]:
    return model.model_dump(by_alias=True, exclude_unset=True, mode="json")


async def _bridge(service: Client, query: str) -> None:
    async with httpx2.AsyncClient(headers={"Authorization": f"Bearer {service.api_key}"}, timeout=None) as http:

        def broker() -> McpClient:
            """Make a client for one request.

            The protocol is stateless, so a client for each request costs nothing, and outlives any restart.
            """
            transport = streamable_http_client(f"{service.url}/mcp?{query}", http_client=http)
            return McpClient(transport, mode=LATEST_MODERN_VERSION, cache=None, validate_tool_results=False)

        async def list_tools(context: Any, params: Any) -> ListToolsResult:
            async with broker() as client:
                listed = [_dumped(tool) for tool in (await client.list_tools()).tools]
            fitted = [fitted_definition(tool, context.protocol_version) for tool in listed]
            return ListToolsResult.model_validate({"tools": fitted})

        async def call_tool(context: Any, params: CallToolRequestParams) -> CallToolResult:
            try:
                async with broker() as client:
                    on_progress = context.session.report_progress
                    result = await client.call_tool(params.name, params.arguments, progress_callback=on_progress)
                return CallToolResult.model_validate(fitted_result(_dumped(result), context.protocol_version))
            except Exception as error:
                text = (
                    f"Airlock at {service.url} gave no answer ({type(error).__name__}). "
                    "The call may not have been made."
                )
                return CallToolResult(content=[TextContent(type="text", text=text)], is_error=True)

        server = Server("airlock", on_list_tools=list_tools, on_call_tool=call_tool)
        renewing = asyncio.create_task(_keep_renewed(service, http))
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())
        renewing.cancel()


async def _keep_renewed(service: Client, http: httpx2.AsyncClient) -> None:
    while (claims := _claims(service.api_key))["exp"] > time.time():
        await asyncio.sleep(max(0.5, (claims["exp"] - time.time()) / 2))
        try:
            service.api_key = (await asyncio.to_thread(service.post, f"/runs/{claims['sub']}/token"))["token"]
            http.headers["Authorization"] = f"Bearer {service.api_key}"
        except AirlockError as error:
            tell(f"The run token was not renewed: {error.detail}")
