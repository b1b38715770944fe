"""Every error as an RFC 9457 problem document."""

from collections.abc import Iterator
from http import HTTPStatus
from typing import Any

from django.core.exceptions import RequestDataTooBig, SuspiciousOperation
from django.db import InterfaceError, InternalError, OperationalError
from django.http import HttpRequest, HttpResponse
from rest_framework import exceptions, serializers

from airlock_core.errors import AirlockError, BadInput, NotFound, Problem, TooLarge, TooOften, Unavailable
from airlock_core.operations.logging import log
from airlock_core.parsing.json_text import dump_strict

CONTENT_TYPE = "application/problem+json"
DATABASE_FAULTS = (OperationalError, InterfaceError, InternalError)


class ProblemDocument(serializers.Serializer):
    type = serializers.CharField()
    title = serializers.CharField()
    status = serializers.IntegerField()
    code = serializers.CharField(help_text="Stable, for programs.")
    detail = serializers.CharField()


def document_of(error: AirlockError) -> dict[str, Any]:
    document = {
        "type": "about:blank",
        "title": HTTPStatus(error.status).phrase,
        "status": error.status,
        "code": error.code,
        "detail": error.detail,
    }
    if error.problems:
        document["errors"] = [{"place": problem.place, "message": problem.message} for problem in error.problems]
    if header := getattr(error, "header", None):
        document["header"] = header
    return document


def headers_of(error: AirlockError) -> dict[str, str]:
    if error.status == 401:
        return {"WWW-Authenticate": "Bearer"}
    if isinstance(error, TooOften):
        return {"Retry-After": str(error.retry_after)}
    return {"Retry-After": "1"} if error.status in (429, 503) else {}


def explained(error: BaseException) -> AirlockError:
    """Return the error as a user should see it. What is unexpected is logged, and its text withheld."""
    if isinstance(error, AirlockError):
        return error
    if isinstance(error, exceptions.ValidationError):
        problems = list(_flattened(error.detail, ""))[:100]
        return BadInput(f"The request is not valid. {problems[0]}", problems=problems)
    if isinstance(error, exceptions.APIException):
        return _with_status(error.status_code, str(error.detail), error.default_code.replace("_", "-"))
    if isinstance(error, RequestDataTooBig):
        return TooLarge("The body is over the limit.")
    if isinstance(error, SuspiciousOperation):
        return BadInput("The request is malformed.")
    log.error("request failed", exc_info=error)
    if isinstance(error, DATABASE_FAULTS):
        return Unavailable("The database could not record this. Try again shortly.", code="database-unavailable")
    return _with_status(500, "Something failed on the server. Its log has the cause.", "server-error")


def _with_status(status: int, detail: str, code: str) -> AirlockError:
    error = AirlockError(detail, code=code)
    error.status = status
    return error


def _flattened(detail: Any, place: str) -> Iterator[Problem]:
    if isinstance(detail, dict):
        for key, inner in detail.items():
            yield from _flattened(inner, place if key == "non_field_errors" else f"{place}.{key}".lstrip("."))
    elif isinstance(detail, list):
        for index, inner in enumerate(detail):
            yield from _flattened(inner, place if isinstance(inner, str) else f"{place}.{index}")
    else:
        yield Problem(place, str(detail))


def problem_response(error: AirlockError) -> HttpResponse:
    return HttpResponse(dump_strict(document_of(error)), CONTENT_TYPE, error.status, headers=headers_of(error))


def handle_exception(error: Exception, context: Any) -> HttpResponse:
    return problem_response(explained(error))


def not_found(request: HttpRequest, exception: Exception | None = None) -> HttpResponse:
    advice = " Paths have no trailing slash." if request.path.endswith("/") else ""
    return problem_response(NotFound(f"There is nothing at this path.{advice}"))


def bad_request(request: HttpRequest, exception: Exception | None = None) -> HttpResponse:
    return problem_response(BadInput("The request is malformed, or its Host is not in AIRLOCK_HOSTS."))


def server_error(request: HttpRequest) -> HttpResponse:
    return problem_response(_with_status(500, "Something failed on the server.", "server-error"))
