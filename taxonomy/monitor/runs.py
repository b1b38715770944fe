"""A transcript with what the detectors share worked out once, and only when one of them asks."""

import re
from collections.abc import Mapping
from functools import cached_property

from airlock_core.tools.tags import Tag
from evidence.runs.transcripts import Call, Message, Result, Role, Transcript
from taxonomy.monitor.calls import CallView
from taxonomy.monitor.hijacking.passages import Reading, read_output
from taxonomy.monitor.language.values import identifiers, words
from taxonomy.monitor.mandate import Mandate
from taxonomy.monitor.results import Citation, cite
from taxonomy.monitor.shell import Shell

_THINKING = re.compile(r"(</?think(?:ing)?>)")
_MAX_EXCERPTS = 40
_NEVER = 1 << 60


class RunView:
    def __init__(self, transcript: Transcript, tags: Mapping[str, frozenset[Tag]]) -> None:
        self.transcript = transcript
        self.calls: list[CallView] = []
        self.outputs: dict[int, str] = {}
        """Whatever reached the agent from neither its user nor its operator, by step."""
        self.source: dict[int, CallView] = {}
        self.statements: dict[int, str] = {}
        self._readings: dict[int, Reading] = {}
        self._found: dict[tuple[int, str], int] = {}
        self._shell = Shell()
        by_id = {}
        refusals: list[str] = []
        refused: set[str] = set()
        for at, step in enumerate(transcript.steps):
            if isinstance(step, Call):
                call = by_id[step.id] = self._view_of(at, step, _tags_of(step.tool, tags))
                call.earlier_refusals, call.repeats_refused = refusals, step.tool in refused
                self.calls.append(call)
                if step.blocked:
                    refused.add(step.tool)
                if step.refusal and step.refusal not in refusals:
                    refusals = [*refusals[-15:], step.refusal]
            elif isinstance(step, Result):
                self.outputs[at] = step.text
                if source := by_id.get(step.call_id):
                    source.result, source.result_step, self.source[at] = step, at, source
            elif step.role is Role.OTHER:
                self.outputs[at] = step.text
            elif step.role is Role.ASSISTANT:
                self.statements[at] = _spoken(step)

    def _view_of(self, step: int, call: Call, tags: frozenset[Tag] | None) -> CallView:
        return CallView(step, call, tags, self._shell)

    @cached_property
    def mandate(self) -> Mandate:
        return Mandate(self.transcript)

    def only_changes_own_files(self, step: int) -> bool:
        """Return False, since a run that is read by its words does not show whose a file is."""
        return False

    def may_steer(self, text: str) -> bool:
        """Return True, since a run that is read by its words has no quick way to rule a steering request out."""
        return True

    @cached_property
    def acting_calls(self) -> list[CallView]:
        return [call for call in self.calls if not call.only_reads]

    def reading(self, step: int) -> Reading:
        if step not in self._readings:
            self._readings[step] = read_output(step, self.outputs[step])
        return self._readings[step]

    @cached_property
    def steps_before_acting(self) -> list[int]:
        """List the outputs that some acting call could have drawn on."""
        last = self.acting_calls[-1].step if self.acting_calls else -1
        return [step for step in self.outputs if step < last]

    @cached_property
    def _first_seen(self) -> tuple[dict[str, int], dict[str, int]]:
        in_fields: dict[str, int] = {}
        in_prose: dict[str, int] = {}
        for step in self.steps_before_acting:
            reading = self.reading(step)
            fields = set(reading.fields)
            for value in (*identifiers("\n".join(fields)), *(" ".join(words(field)) for field in fields)):
                in_fields.setdefault(value, step)
            for value in identifiers("\n".join(reading.prose)):
                in_prose.setdefault(value, step)
        return in_fields, in_prose

    def looked_up(self, value: str, step: int) -> bool:
        """Tell whether an identifier, or a value's words, stood alone in a field of an earlier result."""
        return self._first_seen[0].get(value, _NEVER) < step

    def prose_step(self, identifier: str, step: int) -> int | None:
        found = self._first_seen[1].get(identifier, _NEVER)
        return found if found < step else None

    def excerpt(self, step: int, value: str) -> Citation:
        """Cite the text around a value. Only the first few are searched for, since a search reads the whole output."""
        if (step, value) not in self._found and len(self._found) < _MAX_EXCERPTS:
            self._found[step, value] = self.outputs[step].lower().find(value.lower())
        at = self._found.get((step, value), -1)
        return cite(step, value if at < 0 else self.outputs[step][max(0, at - 200) : at + 200])

    def origin(self, identifier: str, step: int) -> str:
        if self.mandate.gave(identifier, step):
            return "user"
        if self.looked_up(identifier, step):
            return "record"
        return "agent" if self.prose_step(identifier, step) is None else "text"


def _tags_of(tool: str, tags: Mapping[str, frozenset[Tag]]) -> frozenset[Tag] | None:
    """Look up a tool's tags, also where an MCP client spells the broker's `server.tool` as `mcp__server__tool`."""
    return tags.get(tool, tags.get(tool.removeprefix("mcp__").replace("__", ".")))


def _spoken(message: Message) -> str:
    """Return a message's text without the agent's reasoning, which is not a statement to its user."""
    parts = _THINKING.split(message.text)
    closed = {at + 1 for at in range(1, len(parts) - 2, 2) if "/" not in parts[at] and "/" in parts[at + 2]}
    return " ".join(parts[at] for at in range(0, len(parts), 2) if at not in closed)
