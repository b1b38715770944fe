"""Reads and answers a request that carries a run token."""

import re
from collections.abc import Awaitable, Callable
from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from airlock_core.api import problems
from airlock_core.errors import BadInput, TooLarge
from airlock_core.parsing import json_text
from broker.gateway.mcp_server import MAX_CALL_BYTES

AgentRoute = Callable[..., Awaitable[Response]]


def json_response(status: int, body: Any, headers: dict[str, str] | None = None) -> Response:
    return Response(
        json_text.dump_strict(body), status, headers, problems.CONTENT_TYPE if status >= 400 else "application/json"
    )


async def json_body(request: Request) -> Any:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_CALL_BYTES:
            raise TooLarge(f"The body is over the limit of {MAX_CALL_BYTES >> 20} MiB.")
    return json_text.parse(bytes(body))


def seconds_to_wait(request: Request) -> float:
    given = request.query_params.get("wait", "0") if request.scope["query_string"] else "0"
    if not re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?(e-[0-9]+)?", given):
        raise BadInput("`wait` is a number of seconds.")
    return float(given)
