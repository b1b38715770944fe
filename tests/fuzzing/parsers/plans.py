import json
from contextlib import suppress

from airlock_core.parsing import json_text
from airlock_core.tools.specs import ToolSpec
from broker.plans.authoring.declarations import declarations_of
from broker.plans.engine.process import Stop, step_in
from broker.plans.judging.toolbox import Toolbox
from broker.plans.language.writing import program_of
from tests.broker.plans import samples
from tests.fuzzing.targets import of_text, target


@target
def plans():
    def judge_and_write(text):
        if script := samples.verdict_on(text).script:
            program_of(script)

    return [script.encode() for script in (*samples.HARMLESS, *samples.ATTACKS)], of_text(judge_and_write)


@target
def plan_messages():
    """What the engine's child says, and the schemas that become declarations."""

    def parse(data):
        with suppress(Stop):
            step_in(data)
        if isinstance(schema := json_text.parse(data), dict):
            declarations_of(Toolbox([ToolSpec("a.b", "Does */ it.", schema)]))

    tree = {"type": ["object", "null"], "properties": {"more": {"type": "array", "items": {"$ref": "#/$defs/tree"}}}}
    fields = {"a b": {"anyOf": [{"enum": ["x", 1]}, {"const": 2}], "description": "A."}, "c": {"$ref": "#/$defs/tree"}}
    seeds = [
        {"properties": fields, "required": ["c"], "$defs": {"tree": tree}},
        {"calls": [{"id": 0, "tool": "a.b", "arguments": {}}], "ending": {"result": 1, "printed": ["a"]}},
    ]
    return [json.dumps(seed).encode() for seed in seeds], parse
