import json

from airlock_core.rules import Rule
from airlock_core.tool_specs import read_tools_file
from broker.policy import NAMES, STARTING_POLICY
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
    return [json.dumps(document).encode()], of_json(tools_in)


@target
def results():
    blocks = [{"type": "text", "text": "{}"}, {"type": "resource", "resource": {"uri": "a:b", "blob": "AA=="}}]
    seed = json.dumps({"content": blocks, "structuredContent": {}}).encode()
    return [seed], of_json(lambda value: result_text(checked_result(value)))


@target
def tools_files():
    return read("docs/examples/tools.json"), of_file(read_tools_file)
