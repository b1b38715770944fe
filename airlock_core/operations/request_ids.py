"""Gives each request an id, which its answer and its log lines carry."""

import secrets
import time
from collections.abc import Callable

import structlog
from django.http import HttpRequest, HttpResponseBase

from airlock_core.operations.logging import log

Handler = Callable[[HttpRequest], HttpResponseBase]


def identify_request(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        request_id, started = secrets.token_hex(8), time.perf_counter()
        with structlog.contextvars.bound_contextvars(request_id=request_id):
            response = get_response(request)
            # The route, not the path: a path can hold a one-time link.
            route = request.resolver_match.route if request.resolver_match else ""
            milliseconds = round((time.perf_counter() - started) * 1000)
            log.info("request", method=request.method, route=route, status=response.status_code, ms=milliseconds)
        response["X-Request-Id"] = request_id
        return response

    return middleware
