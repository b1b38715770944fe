"""Declaring API routes. A route says who may call it, what it takes and what it answers; the rest happens here:

1. authenticate, and apply the tenant's rate limit;
2. check the permission and the quota of uploads, and confine the database to the tenant;
3. validate the query and the body;
4. act, once for each idempotency key;
5. serialise the answer, or a page of it.
"""

import inspect
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from django.http import HttpResponseBase
from django.urls import URLPattern, path, register_converter
from django.urls.converters import IntConverter, StringConverter
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiExample, OpenApiParameter, OpenApiResponse, extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from airlock_core.api import idempotency, paging, problems
from airlock_core.api.media import JsonParser
from airlock_core.errors import NotFound
from airlock_core.tenants.access import Actor, Permission
from airlock_core.tenants.api_keys import authenticate
from airlock_core.tenants.request_checks import identified, permitted

Shape = type[serializers.Serializer]
Handler = Callable[..., Any]


class _Name(StringConverter):
    regex = r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,199}"


class _Number(IntConverter):
    regex = r"[0-9]{1,9}"


register_converter(_Name, "name")
register_converter(_Number, "number")


@dataclass(frozen=True)
class Route:
    """Declares one route of the API.

    The handler gets the actor, then by name the path's parts, the query's and the body's fields.

    It gets `request` too if it asks for it. It returns a response, or what `answer` serialises.
    """

    method: str
    pattern: str
    permission: Permission
    handler: Handler
    body: Shape | None = None
    query: Shape | None = None
    answer: Shape | str | None = None
    """A serialiser, or the media type of a download."""
    status: int = 200
    or_status: int | None = None
    order: str | None = None
    """For a list: the column that it is paged by."""
    slow: bool = False
    """It reads a file or calls out, so it must not run in one transaction."""
    raw_body: bool = False
    """The handler reads the body itself, as JSON or as a multipart file."""
    example: Any = None

    @property
    def takes_file(self) -> bool:
        return self.body is not None and "file" in self.body._declared_fields


ROUTES: list[Route] = []


def route(method: str, pattern: str, permission: Permission, **options: Any) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        ROUTES.append(Route(method, pattern, permission, handler, **options))
        return handler

    return register


def _serve(declared: Route, request: Request, parts: dict[str, Any]) -> HttpResponseBase:
    actor = authenticate(request.headers.get("Authorization", ""))
    identified(request, actor)
    if parts and declared.method == "GET" and actor.organisation.kind not in declared.permission.kinds:
        raise NotFound("There is nothing at this path that your organisation can see.")
    with permitted(request, actor, declared.permission):
        return _act(declared, request, actor, parts)


def _act(declared: Route, request: Request, actor: Actor, parts: dict[str, Any]) -> HttpResponseBase:
    inputs = dict(parts)
    if declared.query:
        inputs |= _valid(declared.query, request.query_params)
    if declared.body:
        inputs |= _valid(declared.body, request.data)
    key = request.headers.get("Idempotency-Key")
    if declared.method != "POST" or not key or isinstance(declared.answer, str):
        return _answer(declared, request, actor, inputs)
    return idempotency.once(
        idempotency.key_digest(actor.name, key),
        idempotency.fingerprint(request.path, inputs, declared.raw_body and request.data),
        lambda: _answer(declared, request, actor, inputs),
        atomic=not (declared.slow or declared.takes_file or declared.raw_body),
    )


def _valid(shape: Shape, data: Any) -> dict[str, Any]:
    serializer = shape(data=data)
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)


def _answer(declared: Route, request: Request, actor: Actor, inputs: dict[str, Any]) -> Any:
    if "request" in inspect.signature(declared.handler).parameters:
        inputs = {**inputs, "request": request}
    result = declared.handler(actor, **inputs)
    if isinstance(result, HttpResponseBase):
        return result
    if declared.answer is None or isinstance(declared.answer, str):
        return Response(status=204)
    if declared.order:
        wanted = _valid(paging.PageQuery, request.query_params)
        rows, cursor = paging.take_page(result, declared.order, wanted.get("cursor"), wanted["limit"])
        results = declared.answer(rows, many=True).data
        return Response({"results": results, "next": paging.link_to(request.build_absolute_uri(), cursor)})
    return Response(declared.answer(result).data, declared.status)


def _method_for(declared: Route) -> Handler:
    def method(view: APIView, request: Request, **parts: Any) -> HttpResponseBase:
        return _serve(declared, request, parts)

    responses: dict[Any, Any] = {("4XX", problems.CONTENT_TYPE): problems.ProblemDocument}
    responses["5XX", problems.CONTENT_TYPE] = problems.ProblemDocument
    if isinstance(declared.answer, str):
        kind = (
            OpenApiTypes.OBJECT if declared.answer in ("application/json", "application/yaml") else OpenApiTypes.BINARY
        )
        responses[200, declared.answer] = kind
    elif declared.answer is None:
        responses[204] = None
    else:
        responses[declared.status] = paging.page_of(declared.answer) if declared.order else declared.answer
    if declared.or_status:
        responses[declared.or_status] = OpenApiResponse(OpenApiTypes.OBJECT, "Not finished yet.")
    parameters: list[Any] = [shape for shape in (declared.query, declared.order and paging.PageQuery) if shape]
    for converter, name in re.findall(r"<(\w+):(\w+)>", declared.pattern):
        parameters.append(OpenApiParameter(name, int if converter == "number" else str, "path"))
    who = f"For {', '.join(declared.permission.kinds)}; role {declared.permission.role} or above."
    media_type = "multipart/form-data" if declared.takes_file else "application/json"
    return extend_schema(
        operation_id=declared.handler.__name__,
        description=f"{inspect.getdoc(declared.handler) or ''}\n\n{who}".strip(),
        request={media_type: declared.body or OpenApiTypes.OBJECT} if declared.body or declared.raw_body else None,
        parameters=parameters,
        responses=responses,
        extensions={"x-kinds": {kind.value: True for kind in declared.permission.kinds}},
        examples=[OpenApiExample("Example", declared.example, request_only=True)] if declared.example else None,
    )(method)


def url_patterns(routes: Iterable[Route]) -> list[URLPattern]:
    by_pattern: dict[str, list[Route]] = defaultdict(list)
    for declared in routes:
        by_pattern[declared.pattern].append(declared)
    patterns = []
    for pattern, group in sorted(by_pattern.items(), key=lambda item: item[0].count("<")):
        parsers: list[Any] = [MultiPartParser if any(declared.takes_file for declared in group) else JsonParser]
        if any(declared.raw_body for declared in group):
            parsers.insert(0, MultiPartParser)
        members: dict[str, Any] = {declared.method.lower(): _method_for(declared) for declared in group}
        view: Any = type(
            group[0].handler.__name__, (APIView,), {**members, "parser_classes": parsers, "metadata_class": None}
        )
        patterns.append(path(pattern.removeprefix("/"), view.as_view()))
    return patterns
