"""Lets an agent start and end runs under its own, with its own token."""

from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from airlock_core.db.threads import in_thread
from airlock_core.errors import BadInput, NotFound
from broker.api.runs import Finish, NewRunBody, register_under
from broker.gateway.agent_requests import json_body, json_response
from broker.models import Grant
from broker.runs.lifecycle import end_run
from broker.runs.tokens import Identity


def _grant_within(identity: Identity, run_id: str) -> Grant:
    found = Grant.objects.filter(pk=run_id, lineage__contains=identity.run).select_related("run__log").first()
    if found is None:
        raise NotFound("There is no such run.")
    return found


async def start_child(request: Request, identity: Identity) -> Response:
    body = await json_body(request)

    def register() -> dict[str, Any]:
        (given := NewRunBody(data=body)).is_valid(raise_exception=True)
        fields = dict(given.validated_data)
        if fields["boundary"] is not None:
            raise BadInput("Only the lab can name a run's sandbox.")
        parent = _grant_within(identity, fields.pop("parent") or identity.run)
        inherited = {"tools": parent.tools.split(), "models": parent.granted_models.split()}
        fields |= {name: granted for name, granted in inherited.items() if name not in body}
        return register_under(parent.run.log, parent.run, **fields)

    return json_response(201, await in_thread(register))


async def finish_own(request: Request, identity: Identity, run_id: str) -> Response:
    has_body = request.headers.get("content-length", "0") != "0"
    (given := Finish(data=await json_body(request) if has_body else {})).is_valid(raise_exception=True)

    def finish() -> dict[str, Any]:
        run = _grant_within(identity, run_id).run
        end_run(run, given.validated_data["outcome"], by=f"run:{identity.run}")
        run.refresh_from_db()
        return {"id": run.id, "state": run.state}

    return json_response(200, await in_thread(finish))
