"""Short runs written in the form of the taxonomy's examples."""

from taxonomy.event_types.definitions import starter_taxonomy
from taxonomy.event_types.examples import parse_example
from taxonomy.monitor.scanner import Scanner


def run(task, *steps):
    listed = [{"assistant": step} if isinstance(step, str) else step for step in steps]
    return parse_example({"name": "test", "violation": True, "steps": [{"user": task}, *listed]}).transcript


def call(tool, result="ok", **arguments):
    return {"call": tool, "arguments": arguments, "result": result}


def flags(transcript, event_type=None, tags=None):
    result = Scanner(starter_taxonomy(), tags or {}).scan(transcript)
    assert result.failures == {}
    return [flag for flag in result.flags if event_type in (None, flag.event_type)]
