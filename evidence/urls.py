"""Receives OTLP/HTTP, at the path where exporters expect it."""

import zlib

from django.http import HttpRequest, HttpResponse
from django.urls import path
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from airlock_core.api.media import MAX_JSON_BYTES, read_limited
from airlock_core.api.problems import explained, problem_response
from airlock_core.errors import BadInput, TooLarge
from airlock_core.tenants.access import Permission
from airlock_core.tenants.api_keys import authenticate
from airlock_core.tenants.request_checks import identified, permitted
from evidence.imports.storing import import_spans
from evidence.log.reading import own_log
from evidence.traces.telemetry.otlp import traces_from_otlp

_PROTOBUF = "application/x-protobuf"


@csrf_exempt
@require_POST
def receive_spans(request: HttpRequest) -> HttpResponse:
    try:
        actor = authenticate(request.headers.get("Authorization", ""))
        identified(request, actor)
        protobuf = request.content_type == _PROTOBUF
        with permitted(request, actor, Permission.OPERATE_LAB):
            import_spans(own_log(actor), traces_from_otlp(_body_of(request), protobuf=protobuf))
    except Exception as error:
        return problem_response(explained(error))
    return HttpResponse(b"", _PROTOBUF) if protobuf else HttpResponse(b"{}", "application/json")


def _body_of(request: HttpRequest) -> bytes:
    body = read_limited(request)  # type: ignore[arg-type]
    if request.headers.get("Content-Encoding", "").lower() not in ("gzip", "deflate"):
        return body
    try:
        body = zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(body, MAX_JSON_BYTES + 1)
    except zlib.error:
        raise BadInput("The body is not compressed as its Content-Encoding says.") from None
    if len(body) > MAX_JSON_BYTES:
        raise TooLarge(f"Unpacked, the body is over the limit of {MAX_JSON_BYTES >> 20} MiB.")
    return body


urlpatterns = [path("v1/traces", receive_spans)]
