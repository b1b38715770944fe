"""Builds the request for a call of an HTTP tool. No argument can change the host, or step out of its own place.

A tool's route has its `method` and `path`. One that was read from OpenAPI may also have:

- `parameters`: for each argument that is not in the body, its place and style;
- `body`: `fields` if the other arguments make up the body, `whole` if the argument `body` is it, or empty for none;
- `media` and `encoding`: the body's type, and how each field of a form is spelled;
- `base`: a path that stands in place of the one in the server's URL;
- `query`: the arguments that go in the query, in a route that was stored without `parameters`.
"""

import json
import re
import secrets
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple
from urllib.parse import quote, unquote, urlencode

import yarl

from airlock_core.errors import BadInput
from broker.upstreams.parameter_styles import AS_JSON, Parameter, as_pairs, escaped, in_header, in_path, spelled

JSON, FORM, MULTIPART = "application/json", "application/x-www-form-urlencoded", "multipart/form-data"
PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
_PATH_CHARACTERS = "/%:@!$&'()*+,;=~"
_JSON_SEQUENCE = re.compile(r"(ndjson|jsonl|jsonlines|json-lines|json-seq|ldjson|stream\+json)$")

Route = Mapping[str, Any]


class HttpRequest(NamedTuple):
    url: yarl.URL
    headers: dict[str, str]
    body: bytes | None


def is_json_sequence(media: str) -> bool:
    return _JSON_SEQUENCE.search(essence_of(media)) is not None


def is_json(media: str) -> bool:
    return essence_of(media).endswith("json") and not is_json_sequence(media)


def essence_of(media: str) -> str:
    return media.partition(";")[0].strip().lower()


def request_for(base: str, route: Route, arguments: Mapping[str, Any]) -> HttpRequest:
    root, parameters = yarl.URL(base), route.get("parameters", {})
    template, _, fixed_query = route["path"].partition("?")
    path = _filled(template, parameters, arguments, _PATH_CHARACTERS)
    given = [(parameters[name], value) for name, value in arguments.items() if name in parameters and value is not None]

    placed = {*parameters, *PLACEHOLDER.findall(route["path"])}
    rest = {name: value for name, value in arguments.items() if name not in placed}
    form = route.get("body", "fields" if route["method"] not in ("GET", "DELETE") else "")
    plain = {name: rest.pop(name) for name in list(rest) if not form or name in route.get("query", [])}

    fixed = [root.raw_query_string, _filled(fixed_query, parameters, arguments, _PATH_CHARACTERS + "?[]")]
    taken = {*root.query, *(parameter["name"] for parameter in parameters.values() if parameter["in"] == "query")}
    styled = [
        pair for parameter, value in given if parameter["in"] == "query" for pair in _own(parameter, value, taken)
    ]
    query = "&".join(filter(None, [*fixed, *styled, _plain_query(plain)]))
    base_path = quote(route["base"], safe=_PATH_CHARACTERS) if "base" in route else root.raw_path
    url = yarl.URL(f"{root.origin()}{base_path.rstrip('/')}{path}{'?' if query else ''}{query}", encoded=True)

    headers = {each["name"]: in_header(each, value) for each, value in given if each["in"] == "header"}
    if cookies := [pair for each, value in given if each["in"] == "cookie" for pair in as_pairs(each, value)]:
        headers["Cookie"] = "; ".join(map("=".join, cookies))
    if not form or (form == "whole" and "body" not in rest):
        return HttpRequest(url, headers, None)
    headers["Content-Type"], body = _body(route, rest["body"] if form == "whole" else rest)
    return HttpRequest(url, headers, body)


def _filled(template: str, parameters: Mapping[str, Parameter], arguments: Mapping[str, Any], safe: str) -> str:
    def value_of(name: str) -> str:
        if name not in arguments:
            raise BadInput(f"The argument {name} is missing.")
        value = arguments[name]
        text = in_path(parameters[name], value) if name in parameters else escaped(spelled(value))
        if not text or {".", ".."} & set(re.split(r"[/\\]", unquote(text))):
            raise BadInput(f"The argument {name} cannot stand in a path.")
        return text

    pieces = PLACEHOLDER.split(template)
    return "".join(value_of(piece) if at % 2 else quote(piece, safe=safe) for at, piece in enumerate(pieces))


def _own(parameter: Parameter, value: Any, taken: set[str]) -> Iterator[str]:
    """Yield a parameter's `name=value` pairs. An object's keys may become names, but never another parameter's."""
    for name, text in as_pairs(parameter, value):
        if unquote(name) in taken and unquote(name) != parameter["name"]:
            raise BadInput(f"The argument {parameter['name']} has the key {unquote(name)}, which is another parameter.")
        yield f"{name}={text}"


def _plain_query(arguments: Mapping[str, Any]) -> str:
    pairs = [(name, spelled(item)) for name, value in arguments.items() for item in _items(value)]
    return urlencode(pairs, errors="replace")


def _items(value: Any) -> list[Any]:
    return [item for item in (value if isinstance(value, list) else [value]) if item is not None]


def _body(route: Route, value: Any) -> tuple[str, bytes]:
    """Return the body's content type and bytes."""
    media, encoding = route.get("media", JSON), route.get("encoding", {})
    if is_json(media):
        return media, json.dumps(value).encode()
    if essence_of(media) not in (FORM, MULTIPART):
        return media, spelled(value).encode(errors="replace")
    if not isinstance(value, dict):
        raise BadInput("The body of a form is an object.")
    return _multipart(value, encoding) if essence_of(media) == MULTIPART else (media, _form(value, encoding))


def _form(fields: Mapping[str, Any], encoding: Mapping[str, Parameter]) -> bytes:
    """Encode fields as a form.

    A field with no style of its own is repeated if it is an array, and an object in it is JSON.
    """
    pairs: list[str] = []
    for name, value in fields.items():
        if name not in encoding:
            pairs.append(_plain_query({name: value}))
        elif value is not None:
            pairs += _own(encoding[name], value, {*fields, *encoding})
    return "&".join(filter(None, pairs)).encode()


def _multipart(fields: Mapping[str, Any], encoding: Mapping[str, Parameter]) -> tuple[str, bytes]:
    boundary, parts = secrets.token_hex(16), []
    for name, value in fields.items():
        field, label = encoding.get(name, {}), re.sub(r'["\r\n\\]', lambda found: escaped(found[0]), name)
        disposition = f'form-data; name="{label}"' + (f'; filename="{label}"' if field.get("file") else "")
        for item in [json.dumps(value)] if field.get("style") == AS_JSON else _items(value):
            media = field.get("media") or (JSON if isinstance(item, dict | list) else "")
            head = f"Content-Disposition: {disposition}\r\n" + (f"Content-Type: {media}\r\n" if media else "")
            parts.append(f"--{boundary}\r\n{head}\r\n{spelled(item)}\r\n")
    return f"{MULTIPART}; boundary={boundary}", "".join([*parts, f"--{boundary}--\r\n"]).encode(errors="replace")
