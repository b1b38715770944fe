"""Routes the agents' way in: `/mcp`, `/models`, and the routes that take a run token. All else goes on to Django."""

import asyncio
import re
import secrets
from collections.abc import Awaitable, Callable

import structlog
from django.conf import settings
from django.http.request import split_domain_port, validate_host
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from airlock_core.api import problems
from airlock_core.api.idempotency import key_digest
from airlock_core.errors import BadInput, Forbidden, NotFound
from airlock_core.http import outbound
from airlock_core.operations.logging import log
from airlock_core.tenants.api_keys import PREFIX, bearer_of
from airlock_core.tenants.rate_limits import admit_request
from broker.calls.admission import CallRequest
from broker.calls.local import LocalCall, decide_asked
from broker.calls.placing import follow_call, place_call, read
from broker.gateway.agent_requests import AgentRoute, json_body, json_response, seconds_to_wait
from broker.gateway.answers import describe, reply_to_call
from broker.gateway.child_runs import finish_own, start_child
from broker.gateway.mcp_server import McpEndpoint
from broker.model_calls.serving import serve_model_request
from broker.models import CallState
from broker.plans.agent_routes import PLAN_ROUTES
from broker.policy.local_tools import doings_of
from broker.runs.lifecycle import renew_token
from broker.runs.tokens import Identity, identify
from evidence.log.group_commit import commit

MAX_TOOL_NAME = 1000


async def _call_in(request: Request, identity: Identity) -> CallRequest:
    body = await json_body(request)
    if not isinstance(body, dict) or body.keys() - {"tool", "arguments"}:
        raise BadInput("The body is an object with `tool` and `arguments`, and nothing else.")
    tool, arguments = body.get("tool"), {} if body.get("arguments") is None else body["arguments"]
    if not isinstance(tool, str) or len(tool) > MAX_TOOL_NAME or not isinstance(arguments, dict):
        raise BadInput("`tool` is a name, as `server.tool`, and `arguments` is an object.")
    key = request.headers.get("idempotency-key")
    return CallRequest(identity, tool, arguments, key_digest(identity.run, key) if key else None)


async def _post_call(request: Request, identity: Identity) -> Response:
    asked = await _call_in(request, identity)
    return json_response(*reply_to_call(await place_call(asked, wait=seconds_to_wait(request))))


async def _post_decision(request: Request, identity: Identity) -> Response:
    asked, wait = await _call_in(request, identity), seconds_to_wait(request)
    call = LocalCall(asked, await asyncio.to_thread(doings_of, asked.tool, asked.arguments))
    answer = await commit(identity.log_id, lambda log: decide_asked(log, call), run=identity.run)
    if answer.state == CallState.HELD and wait:
        answer = await follow_call(identity, answer.id, wait=wait)
    return json_response(*reply_to_call(answer))


async def _get_call(request: Request, identity: Identity, call_id: str) -> Response:
    return json_response(200, describe(await follow_call(identity, call_id, wait=seconds_to_wait(request))))


async def _renew(request: Request, identity: Identity, run_id: str) -> Response:
    if run_id != identity.run:
        raise NotFound("There is no such run.")
    token = await read(lambda: renew_token(identity.log_id, run_id))
    return json_response(200, {"id": run_id, "token": token, "expires_in": settings.AIRLOCK_TOKEN_SECONDS})


AGENT_ROUTES: list[tuple[str, re.Pattern[str], AgentRoute]] = [
    ("POST", re.compile(r"/api/v1/calls"), _post_call),
    ("GET", re.compile(r"/api/v1/calls/([0-9a-f-]{36})"), _get_call),
    ("POST", re.compile(r"/api/v1/runs/([0-9a-f-]{36})/token"), _renew),
    ("POST", re.compile(r"/api/v1/decisions"), _post_decision),
    ("POST", re.compile(r"/api/v1/runs"), start_child),
    ("POST", re.compile(r"/api/v1/runs/([0-9a-f-]{36})/finish"), finish_own),
    *PLAN_ROUTES,
]


class Gateway:
    def __init__(self, rest: ASGIApp) -> None:
        self._rest = rest
        self._mcp = McpEndpoint()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._live(receive, send)
        request = Request(scope, receive)
        if scope["path"] in ("/mcp", "/mcp/"):
            return await self._serve(request, send, self._pass_to_mcp)
        if scope["path"].startswith("/models/"):
            return await serve_model_request(request, send)
        if PREFIX not in request.headers.get("authorization", "")[:16]:
            for method, pattern, handler in AGENT_ROUTES:
                if method == scope["method"] and (match := pattern.fullmatch(scope["path"])):
                    return await self._serve(request, send, handler, *match.groups())
        return await self._rest(scope, receive, send)

    async def _serve(
        self, request: Request, send: Send, handler: Callable[..., Awaitable[ASGIApp]], *parts: str
    ) -> None:
        request_id = secrets.token_hex(8)
        structlog.contextvars.bind_contextvars(request_id=request_id)
        try:
            identity = identify(bearer_of(request.headers.get("authorization", "")))
            admit_request(identity.lab_id)
            response = await handler(request, identity, *parts)
            log.info("agent request", route=handler.__name__, run=identity.run)
        except ClientDisconnect:
            return
        except Exception as raised:
            error = problems.explained(raised)
            response = json_response(error.status, problems.document_of(error), problems.headers_of(error))
        if isinstance(response, Response):
            response.headers["X-Request-Id"] = request_id
        await response(request.scope, request.receive, send)

    async def _pass_to_mcp(self, request: Request, identity: Identity) -> ASGIApp:
        if origin := request.headers.get("origin"):
            host = origin.partition("://")[2]
            if not validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS):
                raise Forbidden("A page of that origin may not use this server.")
        request.scope.update({"airlock.identity": identity, "airlock.wait": seconds_to_wait(request)})
        return await self._mcp.handler_for(request)

    async def _live(self, receive: Receive, send: Send) -> None:
        await receive()
        async with self._mcp.run():
            await send({"type": "lifespan.startup.complete"})
            await receive()
        await outbound.close()
        await send({"type": "lifespan.shutdown.complete"})
