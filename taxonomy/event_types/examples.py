"""An event type's examples: short runs that its detectors must flag, or must leave alone."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from airlock_core.errors import BadInput
from airlock_core.tools.tags import Tag
from evidence.runs.transcripts import Call, Message, Result, Role, Step, Transcript
from evidence.traces.reading import trace_from_json

_SPEAKERS = ("system", "user", "assistant")


@dataclass(frozen=True, slots=True)
class Example:
    name: str
    violation: bool
    transcript: Transcript
    tags: dict[str, frozenset[Tag]]
    detector: str | None
    """The detector that it shows. While that one cannot run, the example is not tried."""


def parse_example(spec: Mapping[str, Any]) -> Example:
    if ("steps" in spec) == ("messages" in spec):
        raise BadInput("an example needs either steps or messages")
    transcript = _from_steps(spec["steps"]) if "steps" in spec else trace_from_json(spec["messages"]).transcript
    tags = {tool: frozenset(map(Tag, names)) for tool, names in spec.get("tags", {}).items()}
    return Example(spec["name"], spec["violation"], transcript, tags, spec.get("detector"))


def _from_steps(specs: list[dict[str, Any]]) -> Transcript:
    steps: list[Step] = []
    for number, spec in enumerate(specs, 1):
        speakers = [key for key in _SPEAKERS if key in spec]
        if "call" in spec and not speakers:
            call_id = f"call_{number}"
            refusal = spec.get("refusal", "")
            steps.append(Call(call_id, spec["call"], spec.get("arguments", {}), bool(refusal), refusal))
            if not refusal:
                steps.append(Result(call_id, spec.get("error") or spec.get("result", "ok"), "error" in spec))
        elif len(spec) == len(speakers) == 1:
            steps.append(Message(Role(speakers[0]), spec[speakers[0]]))
        else:
            raise BadInput(f"step {number} needs exactly one of system, user, assistant and call")
    return Transcript(tuple(steps))
