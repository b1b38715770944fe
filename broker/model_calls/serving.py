"""Serves `/models/{provider}/v1/…`. Only these routes pass, so none can go round the budget or the log."""

import asyncio
import json
import re
from functools import partial

from django.conf import settings
from starlette.requests import ClientDisconnect, Request
from starlette.types import Send

from airlock_core.api import problems
from airlock_core.errors import AirlockError, BadInput, NotFound, TooLarge, Unauthenticated
from airlock_core.http import outbound
from airlock_core.operations.logging import log
from airlock_core.tenants.rate_limits import admit_request
from broker.budgets.charging import covers_model
from broker.model_calls import upstream
from broker.model_calls.admission import Access, admit_query
from broker.model_calls.conversations import Keys
from broker.model_calls.protocols.base import Protocol, objects_in
from broker.model_calls.protocols.chat import ChatCompletions
from broker.model_calls.protocols.errors import error_body
from broker.model_calls.protocols.messages import Messages
from broker.model_calls.protocols.responses import Responses
from broker.model_calls.replies import Reply
from broker.model_calls.requests import ModelRequest, parse_body
from broker.model_calls.turns import Turn, open_turn
from broker.runs.tokens import Identity, identify
from evidence.log.group_commit import commit

MAX_REQUEST_BYTES = 32 << 20
_READ_ON_THE_LOOP = 512 << 10
_PATH = re.compile(r"/models/([^/]+)/v1/(.+?)/?")
_PROTOCOLS: dict[str, Protocol] = {
    "chat/completions": ChatCompletions(),
    "responses": Responses(),
    "messages": Messages(),
}
_ROUTES = {*(("POST", route) for route in _PROTOCOLS), ("POST", "messages/count_tokens"), ("GET", "models")}


async def serve_model_request(request: Request, send: Send) -> None:
    found = _PATH.fullmatch(request.scope["path"])
    provider, route = found.groups() if found else ("", "")
    reply = Reply(request.receive, send)
    try:
        identity = identify(_token_in(request))
        admit_request(identity.lab_id)
        if (request.method, route) not in _ROUTES:
            known = ", ".join(sorted(route for _, route in _ROUTES))
            raise NotFound(f"The gateway passes only these routes under /models/PROVIDER/v1: {known}.")
        if route in _PROTOCOLS:
            await (await _open(request, identity, provider, _PROTOCOLS[route], reply)).take(request)
        else:
            await _pass_query(request, identity, provider, route, reply)
        log.info("model request", route=route, run=identity.run)
    except ClientDisconnect:
        return
    except Exception as raised:
        error = problems.explained(raised)
        if reply.started:
            return  # The server then drops the connection, so the agent cannot take the answer for whole.
        is_anthropic = route.startswith("messages") or "anthropic-version" in request.headers
        await _refuse(reply, "anthropic" if is_anthropic else "openai", error)
    finally:
        reply.close()


def _token_in(request: Request) -> str:
    """Return the run's token from a request's headers.

    An SDK may send a key from its environment beside the one that it was given, so a JWT is preferred.
    """
    scheme, _, bearer = request.headers.get("authorization", "").strip().partition(" ")
    given = [bearer if scheme.lower() == "bearer" else "", request.headers.get("x-api-key", "")]
    if not (token := max(given, key=lambda each: (each.count(".") == 2, len(each))).strip()):
        raise Unauthenticated("Give the run's token as the API key.")
    return token


async def _body_of(request: Request) -> bytes:
    too_large = TooLarge(f"The body is over the limit of {MAX_REQUEST_BYTES >> 20} MiB.")
    if request.headers.get("content-encoding", "identity") != "identity":
        raise BadInput("The body must not be compressed.")
    if int(request.headers.get("content-length", 0)) > MAX_REQUEST_BYTES:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_REQUEST_BYTES:
            raise too_large
    return bytes(body)


async def _open(request: Request, identity: Identity, provider: str, protocol: Protocol, reply: Reply) -> Turn:
    raw = await _body_of(request)
    read = partial(ModelRequest.read, protocol, raw, Keys(settings.SECRET_KEY.encode(), identity.run))
    asked = read() if len(raw) < _READ_ON_THE_LOOP else await asyncio.to_thread(read)
    return await open_turn(identity, provider, asked, reply)


async def _pass_query(request: Request, identity: Identity, name: str, route: str, reply: Reply) -> None:
    is_count = route != "models"
    raw = await _body_of(request) if is_count else b""
    models = [(await asyncio.to_thread(parse_body, raw))["model"]] if is_count else []
    kind = "anthropic" if is_count else None
    access = await commit(identity.log_id, lambda log: admit_query(log, identity, name, kind, route, raw, models))
    provider = access.provider
    path = f"v1/{route}" if provider.kind == "anthropic" else route
    async with upstream.exchange(provider, path, request, raw or None, settings.AIRLOCK_UPSTREAM_SECONDS) as response:
        body = provider.scrubber.clean_bytes(await outbound.read_body(response))
    if response.ok and not is_count:
        body = _only_granted(body, access)
    await reply.whole(response.status, upstream.returned_headers(provider, response), body)


def _only_granted(listing: bytes, access: Access) -> bytes:
    provider, granted = access.provider.name, access.status.models
    if f"{provider}/*" in granted:
        return listing
    page = json.loads(listing)
    page["data"] = [
        each for each in objects_in(page.get("data")) if covers_model(granted, f"{provider}/{each.get('id')}")
    ]
    return json.dumps(page).encode()


async def _refuse(reply: Reply, kind: str, error: AirlockError) -> None:
    headers = {"Content-Type": "application/json", **problems.headers_of(error)}
    headers["X-Should-Retry"] = "true" if error.status in (429, 502, 503) else "false"
    encoded = [(name.lower().encode(), value.encode()) for name, value in headers.items()]
    await reply.whole(error.status, encoded, json.dumps(error_body(kind, error)).encode())
