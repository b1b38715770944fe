"""Requests are built as OpenAPI says. The expected spellings are those of its table of style examples."""

import email
import json
from urllib.parse import parse_qsl

import pytest

from airlock_core.client import Refused
from airlock_core.errors import BadInput
from broker.tools.schemas import ArgumentSchema
from broker.upstreams.http_requests import request_for
from broker.upstreams.openapi import read_operations

URL = "https://api.example"
COLOURS, RGB = ["blue", "black"], {"R": 100, "G": 200}


def operations(operation, path="/a", url=URL, **top):
    return read_operations({"openapi": "3.0.3", "paths": {path: {"post": operation}}, **top}, url=url)


def sent(operation, arguments, path="/a", url=URL, **top):
    (tool,) = operations(operation, path, url, **top).tools
    assert ArgumentSchema(tool["input_schema"]).fault_in(arguments) is None
    return request_for(url, tool, arguments)


def with_body(media, schema, **more):
    return {"requestBody": {"content": {media: {"schema": schema, **more}}}}


@pytest.mark.parametrize(
    ("place", "style", "explode", "of_array", "of_object"),
    [
        ("path", None, None, "blue,black", "R,100,G,200"),
        ("path", "simple", True, "blue,black", "R=100,G=200"),
        ("path", "label", False, ".blue,black", ".R,100,G,200"),
        ("path", "label", True, ".blue.black", ".R=100.G=200"),
        ("path", "matrix", False, ";c=blue,black", ";c=R,100,G,200"),
        ("path", "matrix", True, ";c=blue;c=black", ";R=100;G=200"),
        ("query", None, None, "?c=blue&c=black", "?R=100&G=200"),
        ("query", None, False, "?c=blue,black", "?c=R,100,G,200"),
        ("query", "spaceDelimited", None, "?c=blue%20black", "?c=R%20100%20G%20200"),
        ("query", "pipeDelimited", False, "?c=blue%7Cblack", "?c=R%7C100%7CG%7C200"),
        ("query", "deepObject", True, "?c%5B0%5D=blue&c%5B1%5D=black", "?c%5BR%5D=100&c%5BG%5D=200"),
        ("header", None, None, "blue,black", "R,100,G,200"),
        ("header", None, True, "blue,black", "R=100,G=200"),
    ],
)
def test_each_style(place, style, explode, of_array, of_object):
    parameter = {"name": "c", "in": place, "style": style, "explode": explode}
    operation = {"parameters": [{key: value for key, value in parameter.items() if value is not None}]}
    for value, expected in ((COLOURS, of_array), (RGB, of_object)):
        request = sent(operation, {"c": value}, "/{c}" if place == "path" else "/")
        assert request.headers.get("c", str(request.url).removeprefix(f"{URL}/")) == expected


@pytest.mark.parametrize(
    ("parameter", "value"),
    [
        ({"in": "query", "style": "pipeDelimited"}, ["1|2"]),
        ({"in": "query"}, {"dry": False}),
        ({"in": "query"}, [[1]]),
        ({"in": "query", "style": "deepObject"}, {"a][b": 1}),
        ({"in": "header"}, "a\r\nb: c"),
        ({"in": "path", "style": "label"}, "."),
    ],
)
def test_a_value_that_would_be_read_as_another_is_not_sent(parameter, value):
    operation = {"parameters": [{"name": "c", **parameter}, {"name": "dry", "in": "query"}]}
    with pytest.raises(BadInput, match="argument c"):
        sent(operation, {"c": value}, "/{c}" if parameter["in"] == "path" else "/")


def test_one_name_in_several_places_and_a_parameter_of_json():
    parameters = [{"name": "id", "in": place} for place in ("header", "query", "path", "cookie")]
    parameters.append({"name": "where", "in": "query", "content": {"application/json": {"schema": {}}}})
    arguments = {"id": 1, "query_id": 2, "header_id": 3, "cookie_id": "a;b", "where": {"a": [1]}}
    url, headers, _ = sent({"parameters": parameters}, arguments, "/{id}")
    assert (url.path, dict(url.query)) == ("/1", {"id": "2", "where": '{"a": [1]}'})
    assert headers == {"id": "3", "Cookie": "id=a%3Bb"}


def test_forms():
    schema = {"properties": {"to": {}, "tags": {}, "meta": {}, "home": {}, "file": {"format": "binary"}}}
    arguments = {"to": "é &", "tags": ["a", "b"], "meta": {"k": 1}, "home": {"zip": 2}, "file": "text"}
    encoding = {"meta": {"style": "deepObject"}, "tags": {"explode": False}}
    form = sent(with_body("application/x-www-form-urlencoded", schema, encoding=encoding), arguments)
    expected = {"to": "é &", "tags": "a,b", "meta[k]": "1", "home": '{"zip": 2}', "file": "text"}
    assert dict(parse_qsl(form.body.decode())) == expected and "urlencoded" in form.headers["Content-Type"]
    _, headers, body = sent(with_body("multipart/form-data", schema), arguments)
    parts = email.message_from_bytes(f"Content-Type: {headers['Content-Type']}\r\n\r\n".encode() + body).get_payload()
    assert [part.get_payload(decode=True).decode() for part in parts] == [
        "é &",
        "a",
        "b",
        '{"k": 1}',
        '{"zip": 2}',
        "text",
    ]
    assert (parts[3].get_content_type(), parts[5].get_filename()) == ("application/json", "file")


def test_a_body_keeps_its_type_and_an_absent_one_is_not_sent():
    patch = sent(with_body("application/merge-patch+json", {"type": "object"}), {"body": {"a": None}})
    assert (patch.headers, patch.body) == ({"Content-Type": "application/merge-patch+json"}, b'{"a": null}')
    assert sent(with_body("text/csv", {"type": "string"}), {"body": "a,b"}).body == b"a,b"
    assert sent(with_body("application/json", {}), {})[1:] == ({}, None)


def test_read_only_fields_are_not_required_at_any_level_or_behind_an_encoded_reference():
    base = {"properties": {"id": {"$ref": "#/components/schemas/Id", "readOnly": True}}}
    pet = {"allOf": [{"$ref": "#/components/schemas/Page%C2%ABBase%C2%BB"}, {"required": ["id", "name"]}]}
    schema = {"required": ["at"], "properties": {"at": {"readOnly": True}, "pets": {"items": pet}}}
    components = {"schemas": {"Page«Base»": base, "Id": {"type": "integer"}}}
    (tool,) = operations(with_body("application/json", schema), components=components).tools
    check = ArgumentSchema(tool["input_schema"]).fault_in
    assert check({"pets": [{"name": "Rex"}]}) is None and "name" in check({"pets": [{}]})


@pytest.mark.parametrize(
    ("url", "main", "own", "path"),
    [
        (URL, "https://other.example/{v}", None, "/v1/a"),
        (URL, "/api/", None, "/api/a"),
        (f"{URL}/v1", f"{URL}/v1", None, "/v1/a"),
        (f"{URL}/proxy", f"{URL}/v1", None, "/proxy/a"),
        (URL, f"{URL}/v1", f"{URL}/v2", "/v2/a"),
        (f"{URL}/proxy/v1", "/v1", "/v2", "/proxy/v2/a"),
    ],
)
def test_base_path(url, main, own, path):
    servers = [{"url": main, "variables": {"v": {"default": "v1"}}}]
    assert str(sent({"servers": own and [{"url": own}]}, {}, url=url, servers=servers).url) == URL + path


@pytest.mark.parametrize(
    "operation",
    [
        with_body("application/xml", {"type": "object"}),
        with_body("image/png", {"type": "string", "format": "binary"}),
        with_body("application/x-ndjson", {"type": "array"}),
        {"servers": [{"url": "https://uploads.example"}]},
        {"parameters": [{"name": "q", "in": "querystring"}]},
        {"parameters": [{"name": "q", "in": "query", "style": "matrix"}]},
    ],
)
def test_what_cannot_be_sent_rightly_is_no_tool(operation):
    tools, (refused,) = operations(operation)
    assert (tools, refused["name"]) == ([], "post_a")


def test_an_api_from_registration_to_its_reply(service, upstream):
    parameters = [{"name": name, "in": "header"} for name in ("X-Tenant", "x-key")]
    parameters.append({"name": "ids", "in": "query", "explode": False})
    item = {"delete": {"parameters": parameters}, "put": with_body("application/xml", {"type": "object"})}
    document = {"openapi": "3.1.0", "servers": [{"url": "/v3"}], "paths": {"/rows": item}}
    server = {"name": "db", "kind": "http", "url": upstream.url, "openapi": document}
    server["credential"] = {"header": "X-Key", "value": "the-secret"}
    lab = service.admit("lab")
    with pytest.raises(Refused, match="application/xml"):
        lab.post("/tool-servers", {**server, "tools": [{"name": "put_rows", "tags": []}]})
    registered = lab.post("/tool-servers", {**server, "tools": [{"name": "delete_rows", "tags": []}]})
    assert [refused["name"] for refused in registered["refused_tools"]] == ["put_rows"]
    assert "x-key" not in json.dumps(registered["tools"])
    upstream.answer = lambda request: (200, {"Content-Type": "application/x-ndjson"}, b'{"id": 1}\r\n{"id": 2}\n')
    with lab.run(task="Delete.", tools=["db.*"]) as run:
        assert run.call("db.delete_rows", {"ids": [1, 2], "X-Tenant": "t"}) == [{"id": 1}, {"id": 2}]
    (seen,) = upstream.seen
    assert (seen.path, seen.headers["X-Tenant"], seen.headers["X-Key"]) == ("/v3/rows?ids=1,2", "t", "the-secret")
