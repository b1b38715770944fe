"""Receives OTLP/HTTP, at the path where exporters expect it, and answers in that specification's forms."""

import json
import zlib
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.urls import path
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from airlock_core.api.media import MAX_JSON_BYTES, read_limited
from airlock_core.api.problems import explained, headers_of
from airlock_core.errors import AirlockError, BadInput, TooLarge
from airlock_core.parsing.json_text import storable
from airlock_core.tenants.access import Permission
from airlock_core.tenants.api_keys import authenticate
from airlock_core.tenants.request_checks import identified, permitted
from evidence.imports.receiving import receive
from evidence.log.reading import own_log
from evidence.traces.telemetry.otlp import read_batch

_PROTOBUF = "application/x-protobuf"
_RPC_CODES = {400: 3, 401: 16, 403: 7, 413: 8, 429: 8, 503: 14}
"""Each HTTP status has its `google.rpc.Code`. Any other is 13, an internal error."""


@csrf_exempt
@require_POST
def receive_spans(request: HttpRequest) -> HttpResponse:
    protobuf = request.content_type == _PROTOBUF
    try:
        actor = authenticate(request.headers.get("Authorization", ""))
        identified(request, actor)
        with permitted(request, actor, Permission.OPERATE_LAB):
            rejected = receive(own_log(actor), read_batch(_body_of(request), protobuf=protobuf))
    except Exception as error:
        return _failure(explained(error), protobuf)
    return _success(rejected, protobuf)


def _success(rejected: list[str], protobuf: bool) -> HttpResponse:
    reasons = storable("; ".join(list(dict.fromkeys(rejected))[:10]))
    if not protobuf:
        partial = {"rejectedSpans": str(len(rejected)), "errorMessage": reasons}
        return HttpResponse(json.dumps({"partialSuccess": partial} if rejected else {}), "application/json")
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

    fields: Any = {"rejected_spans": len(rejected), "error_message": reasons} if rejected else None
    return HttpResponse(ExportTraceServiceResponse(partial_success=fields).SerializeToString(), _PROTOBUF)


def _failure(error: AirlockError, protobuf: bool) -> HttpResponse:
    """Answer with a `google.rpc.Status`, in the request's own encoding."""
    code, message = _RPC_CODES.get(error.status, 13), storable(str(error))
    if not protobuf:
        body = json.dumps({"code": code, "message": message})
        return HttpResponse(body, "application/json", error.status, headers=headers_of(error))
    from google.rpc.status_pb2 import Status  # type: ignore[import-untyped,unused-ignore]

    status = Status(code=code, message=message).SerializeToString()
    return HttpResponse(status, _PROTOBUF, error.status, headers=headers_of(error))


def _body_of(request: HttpRequest) -> bytes:
    body = read_limited(request)  # type: ignore[arg-type]
    if request.headers.get("Content-Encoding", "").lower() not in ("gzip", "deflate"):
        return body
    unpacker = zlib.decompressobj(zlib.MAX_WBITS | 32)
    try:
        body = unpacker.decompress(body, MAX_JSON_BYTES + 1)
    except zlib.error:
        raise BadInput("The body is not compressed as its Content-Encoding says.") from None
    if len(body) > MAX_JSON_BYTES:
        raise TooLarge(f"Unpacked, the body is over the limit of {MAX_JSON_BYTES >> 20} MiB.")
    if not unpacker.eof or unpacker.unused_data.strip(b"\0"):
        raise BadInput("The compressed body is cut short, or has more after its end.")
    return body


urlpatterns = [path("v1/traces", receive_spans)]
