"""Holds the plan routes that take a run token. `broker.gateway.application` serves them."""

import asyncio
import re
from collections.abc import AsyncIterator

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from airlock_core.api.idempotency import key_digest
from airlock_core.api.problems import document_of
from airlock_core.errors import Forbidden
from broker.calls.placing import MAX_WAIT_SECONDS, read
from broker.gateway.agent_requests import AgentRoute, json_body, json_response, seconds_to_wait
from broker.plans import steps
from broker.plans.mcp_tools import declarations_for, plans_for
from broker.plans.records import OPEN, plan_of_run
from broker.plans.submission import follow_plan, request_from, submit_plan
from broker.runs.tokens import Identity


async def _post_plan(request: Request, identity: Identity) -> Response:
    key = request.headers.get("idempotency-key")
    asked = request_from(identity, await json_body(request), key_digest(identity.run, key) if key else None)
    detach = "respond-async" in request.headers.get("prefer", "")
    answer = await submit_plan(asked, wait=seconds_to_wait(request), detach=detach)
    if answer["decision"] == "deny":
        return json_response(403, {**document_of(Forbidden(answer["detail"], code=answer["code"])), **answer})
    return json_response(202 if answer["state"] in OPEN else 200, answer)


async def _get_plan(request: Request, identity: Identity, plan_id: str) -> Response:
    return json_response(200, await follow_plan(identity, plan_id, wait=seconds_to_wait(request)))


async def _follow_steps(request: Request, identity: Identity, plan_id: str) -> Response:
    plan = await read(lambda: plan_of_run(identity, plan_id))
    reader = steps.StepReader(plan, request.headers.get("last-event-id", ""), MAX_WAIT_SECONDS)

    async def events() -> AsyncIterator[bytes]:
        yield await read(reader.read)
        while not reader.finished:
            await asyncio.sleep(steps.PAUSE_SECONDS)
            yield await read(reader.read)

    return StreamingResponse(events(), headers=steps.HEADERS, media_type=steps.MEDIA_TYPE)


async def _declarations(request: Request, identity: Identity) -> Response:
    return json_response(200, await read(lambda: declarations_for(identity)))


async def _search(request: Request, identity: Identity) -> Response:
    return json_response(200, await read(lambda: plans_for(identity, request.query_params.get("intent", ""))))


PLAN_ROUTES: list[tuple[str, re.Pattern[str], AgentRoute]] = [
    ("POST", re.compile(r"/api/v1/plans"), _post_plan),
    ("GET", re.compile(r"/api/v1/plans/declarations"), _declarations),
    ("GET", re.compile(r"/api/v1/plans/search"), _search),
    ("GET", re.compile(r"/api/v1/plans/([0-9a-f-]{36})"), _get_plan),
    ("GET", re.compile(r"/api/v1/plans/([0-9a-f-]{36})/events"), _follow_steps),
]
