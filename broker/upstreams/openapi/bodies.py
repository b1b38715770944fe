"""Reads an operation's request body: the arguments that make it up, and how they are encoded."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from broker.upstreams.http_requests import FORM, JSON, MULTIPART, essence_of, is_json
from broker.upstreams.openapi.documents import Document, Unsupported
from broker.upstreams.parameter_styles import AS_JSON, STYLES

_BYTES = "application/octet-stream"


class Body(NamedTuple):
    properties: dict[str, Any]
    required: list[str]
    route: dict[str, Any]


def body_of(parts: Document, request: Mapping[str, Any], taken: set[str]) -> Body:
    """Describe an operation's request body as arguments.

    A body's fields are arguments of their own, unless one has a name that is `taken`. Then all are in `body`.
    """
    content = {parts.text(media): form or {} for media, form in request.get("content", {}).items()}
    if not content:
        return Body({}, [], {"body": ""})
    declared = min(content, key=_preference)
    schema = parts.inline(content[declared].get("schema", {}))
    schema = schema if isinstance(schema, dict) else {}
    media = _sent_as(declared, schema)
    route: dict[str, Any] = {"media": media}
    if essence_of(media) in (FORM, MULTIPART):
        route["encoding"] = _encoding(parts, media, schema, content[declared].get("encoding", {}))
    elif not is_json(media):
        schema = {"type": "string", "description": f"The body, as {media}.", **schema}
    has_fields = schema.get("properties") and not schema["properties"].keys() & taken
    _drop_read_only(schema)
    if has_fields:
        return Body(schema["properties"], schema.get("required", []), {**route, "body": "fields"})
    return Body({"body": schema}, ["body"] if request.get("required") else [], {**route, "body": "whole"})


def _preference(media: str) -> list[bool]:
    essence = essence_of(media)
    return [essence != JSON, "*" in essence, not is_json(media), essence != FORM, essence != MULTIPART]


def _sent_as(media: str, schema: Mapping[str, Any]) -> str:
    """Return the content type to send. Anything but JSON and forms must be text that the agent writes itself."""
    essence = essence_of(media)
    is_text = schema.get("type", "string") == "string" and not schema.keys() & {"properties", "allOf", "oneOf", "anyOf"}
    if not (media.isascii() and media.isprintable()):
        raise ValueError
    if essence in ("*/*", "application/*", "application/*+json"):
        return _BYTES if schema.get("format") == "binary" else JSON
    if is_json(media) or essence in (FORM, MULTIPART):
        return media
    if is_text and "*" not in essence and not essence.startswith(("image/", "audio/", "video/", "multipart/")):
        return media
    raise Unsupported(f"Its body is {essence}. Only JSON, forms and text are supported.")


def _encoding(parts: Document, media: str, schema: dict[str, Any], declared: Mapping[str, Any]) -> dict[str, Any]:
    """Say how a form's fields are spelled, where that is not the default."""
    is_multipart, encoding = essence_of(media) == MULTIPART, {}
    fields = {name: field for part in _with_branches(schema) for name, field in part.get("properties", {}).items()}
    for name in {**fields, **declared}:
        given = declared.get(name, {})
        kind = parts.text(given.get("contentType", "")).partition(",")[0].strip()
        if not (kind.isascii() and kind.isprintable()):
            raise ValueError
        if given.keys() & {"style", "explode"}:
            style = given.get("style", "form")
            explode = given.get("explode", style == "form") is True
            if style not in STYLES["query"] or (is_multipart and (style, explode) != ("form", True)):
                raise Unsupported(f"The style of the field {name} is not supported in {essence_of(media)}.")
            if not is_multipart:
                encoding[name] = {"name": name, "style": style, "explode": explode}
                continue
        if is_multipart and _is_file(fields.get(name)):
            encoding[name] = {"file": True, "media": _BYTES if "*" in kind or not kind else kind}
        elif is_json(kind):
            encoding[name] = {"name": name, "style": AS_JSON, "explode": False, "media": kind}
        elif is_multipart and kind and "*" not in kind:
            encoding[name] = {"media": kind}
    return encoding


def _is_file(field: Any) -> bool:
    if not isinstance(field, dict):
        return False
    return field.get("format") == "binary" or "contentMediaType" in field or _is_file(field.get("items"))


def _with_branches(schema: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield a schema, and all that its `allOf` applies to the same value."""
    yield schema
    for branch in schema.get("allOf", []):
        if isinstance(branch, dict):
            yield from _with_branches(branch)


def _drop_read_only(schema: Any) -> None:
    """Remove the fields that only replies have, at every level. `required` does not bind a request to them."""
    if not isinstance(schema, dict):
        return
    branches = list(_with_branches(schema))
    fields = [field for branch in branches for field in branch.get("properties", {}).items()]
    read_only = {
        name
        for name, field in fields
        if isinstance(field, dict) and any(part.get("readOnly") is True for part in _with_branches(field))
    }
    for branch in branches:
        if "properties" in branch:
            branch["properties"] = {name: it for name, it in branch["properties"].items() if name not in read_only}
        if isinstance(branch.get("required"), list):
            branch["required"] = [name for name in branch["required"] if name not in read_only]
        inner = [*branch.get("properties", {}).values(), branch.get("items"), branch.get("additionalProperties")]
        for part in (*inner, *branch.get("oneOf", []), *branch.get("anyOf", [])):
            _drop_read_only(part)
