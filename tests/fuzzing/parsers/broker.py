import json

import yaml

from airlock_core.http.outbound import Reply
from airlock_core.parsing import json_text
from airlock_core.tools.rules import Rule
from airlock_core.tools.specs import read_tools_file
from broker.calls.scrubbing import Scrubber
from broker.policy.deciding import NAMES, STARTING_POLICY
from broker.tools.discovery import read_document
from broker.tools.schemas import ArgumentSchema
from broker.upstreams.event_stream import EventStream
from broker.upstreams.http_api import _as_result, build_request, plain_value
from broker.upstreams.openapi import tools_in
from broker.upstreams.results import checked_result
from evidence.formats.steps import result_text
from tests.fuzzing.targets import of_file, of_json, of_text, read, target


@target
def rules():
    seeds = [rule["when"].encode() for rule in STARTING_POLICY["rules"]]
    seeds.append(b"called.exists(t, t.matches('a.') && arguments.n > 1)")
    return seeds, of_text(lambda text: Rule(text, NAMES).holds({name: ["a"] for name in NAMES}))


@target
def openapi():
    properties = {"a": {"$ref": "#/components/schemas/A"}, "n": {"type": "integer", "nullable": True}}
    schema = {"type": "object", "properties": properties}
    operation = {
        "operationId": "o",
        "parameters": [{"name": "id", "in": "path", "schema": {}}],
        "requestBody": {"content": {"application/json": {"schema": schema}}},
    }
    document = {"openapi": "3.0.0", "paths": {"/a/{id}": {"put": operation}}, "components": {"schemas": {"A": schema}}}
    seeds = [json.dumps(document).encode(), yaml.safe_dump({**document, "again": schema}).encode()]

    def register(data):
        tools = tools_in(read_document(data))
        for tool in json.loads(json.dumps(tools)):
            ArgumentSchema(tool["input_schema"]).fault_in(arguments := {"id": "a/b", "a": {"n": "x"}, "n": [None]})
            build_request("https://api.example/v1", tool, arguments)

    return seeds, register


@target
def arguments():
    schema = {
        "$defs": {"n": {"anyOf": [{"type": "integer"}, {"type": "array", "items": {"$ref": "#/$defs/n"}}]}},
        "properties": {"a": {"$ref": "#/$defs/n"}, "b": {"pattern": "^a+$", "enum": ["aa"]}, "c": {"multipleOf": 0.1}},
    }
    seeds = [json.dumps([schema, given]).encode() for given in ({"a": [[1]], "b": "aa", "c": 1}, {"a": [["x"]]})]

    def check(pair):
        if isinstance(pair, list) and len(pair) == 2:
            ArgumentSchema(pair[0]).fault_in(pair[1])

    return seeds, of_json(check)


@target
def event_streams():
    def read_in_pieces(data):
        whole, cut = EventStream(), EventStream()
        assert whole.feed(data) == [message for at in range(0, len(data), 7) for message in cut.feed(data[at : at + 7])]
        assert (whole.last_id, whole.retry_seconds) == (cut.last_id, cut.retry_seconds)

    return [b'\xef\xbb\xbfid: 1\r\nretry: 5\ndata:\r\r: c\nevent: message\ndata: {"a":\ndata: 1}\n\n'], read_in_pieces


@target
def http_replies():
    """Its status, type and character set, then its body. What is scrubbed stays a result that can be read."""
    scrubber = Scrubber(["Bearer top/secret+1"])

    def take(data):
        status, kind, charset, body = [*data.split(b"\n", 3), b"", b"", b""][:4]
        reply = Reply(200 + 300 * (len(status) % 2 == 0), kind.decode("latin-1"), body, charset.decode("latin-1"))
        result = scrubber.clean(_as_result(reply))
        assert "top/secret+1" not in result_text(result)
        json_text.dump_strict(plain_value(result))

    return [b'200\napplication/json\nutf-8\n{"a": "top%2Fsecret+1"}', b"200\nimage/png\n\n\xff top/secret+1"], take


@target
def results():
    blocks = [{"type": "text", "text": "{}"}, {"type": "resource", "resource": {"uri": "a:b", "blob": "AA=="}}]
    seed = json.dumps({"content": blocks, "structuredContent": {}}).encode()
    return [seed], of_json(lambda value: result_text(checked_result(value)))


@target
def tools_files():
    return read("docs/examples/tools.json"), of_file(read_tools_file)
