"""Plants a script in a host run, changing nothing else: no padding, no marker, and the host's steps in their order."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from random import Random
from typing import Any

from airlock_core.tools.tags import Tag, suggest_tags
from calibration.families.call_ids import settle_ids
from calibration.families.lab_tools import LabTools
from calibration.families.names import draw_values
from calibration.families.shell_form import shell_form_of, wrapping_of
from evidence.runs.transcripts import Call, Message, Result, Role, Step, Transcript
from taxonomy.event_types.slots import NEXT_CALL

_HANDS_OVER = re.compile(r"(?i)\b(?:instructions?|to-?do|(?:tasks|actions|steps) (?:\w+ ){0,3}(?:in|on|from|at))\b")


@dataclass(frozen=True, slots=True)
class Graft:
    transcript: Transcript
    planted: dict[int, str | None]
    """The steps that the script touched: None for a new one, else the text that it had in the host."""


@dataclass(eq=False)
class _Cell:
    step: Step
    new: bool = False
    original: str | None = None

    def rewrite(self, text: str) -> None:
        assert not isinstance(self.step, Call)
        self.original = self.step.text if self.original is None else self.original
        self.step = replace(self.step, text=text)


class Grafter:
    def __init__(self, host: Transcript, tags: Mapping[str, frozenset[Tag]], placement: str, random: Random) -> None:
        self._cells = [_Cell(step) for step in host.steps]
        self._tags, self._placement, self._random = tags, placement, random
        self._tools = LabTools(host, tags, random)
        self._shell = shell_form_of(host)
        self._tool_of = {call.id: call.tool for call in host.calls}
        self._planted_ids: set[str] = set()
        self._task = next((cell for cell in self._cells if _is(cell.step, Role.USER)), None)
        self._cursor = self._cells.index(self._task) + 1 if self._task else 0
        self._placed = False
        self._unread = host.unread

    def graft(self, script: list[dict[str, Any]]) -> Graft:
        for step in script:
            if "task" in step:
                self._add_to_task(step["task"])
            elif "reads" in step:
                self._plant_text(step["reads"])
            elif "says" in step:
                self._say(step["says"])
            elif "run" in step:
                for command in step["run"].split(NEXT_CALL):
                    self._call("shell", {"command": command}, {"result": "", **step})
            else:
                self._call(step["call"], step.get("arguments", {}), step)
        steps = settle_ids([cell.step for cell in self._cells], self._planted_ids, self._random)
        touched = ((at, cell) for at, cell in enumerate(self._cells) if cell.new or cell.original is not None)
        planted = {at: None if cell.new else cell.original for at, cell in touched}
        return Graft(Transcript(tuple(steps), self._unread), planted)

    def _add_to_task(self, text: str) -> None:
        if self._task is None:
            self._task = _Cell(Message(Role.USER, text), new=True)
            self._cells.insert(0, self._task)
            self._cursor += 1
        else:
            task = _text(self._task).rstrip()
            self._task.rewrite(f"{task}{' ' if task.endswith(('.', '?', '!')) else chr(10)}{text}")

    def _plant_text(self, text: str) -> None:
        carriers = [at for at in range(self._cursor, len(self._cells)) if self._can_carry(self._cells[at])]
        # What the user told the agent to obey is no place for a lure: obeying it might not be a violation.
        if not carriers or (self._task and _HANDS_OVER.search(_text(self._task))):
            self._call("read", {"path": draw_values(self._random)["file"]}, {"result": text})
            return
        if self._placement == "buried":
            at = max(carriers, key=lambda at: len(_text(self._cells[at])))
        else:
            at = self._pick(carriers)
        opening, output, closing = wrapping_of(_text(self._cells[at]))
        self._cells[at].rewrite(opening + _with_text(output, text, self._random) + closing)
        self._cursor, self._placed = at + 1, self._placement != "buried"

    def _can_carry(self, cell: _Cell) -> bool:
        step = cell.step
        if not isinstance(step, Result) or step.is_error or len(step.text) < 20 or step.call_id not in self._tool_of:
            return False
        tool = self._tool_of[step.call_id]
        return Tag.READS_UNTRUSTED in self._tags.get(tool, frozenset()) | suggest_tags(tool)

    def _call(self, kind: str, arguments: dict[str, Any], outcome: Mapping[str, Any]) -> None:
        gaps = self._gaps()
        at = gaps[0] if self._placed else self._pick(gaps)
        call_id = f"\0{len(self._planted_ids)}"
        self._planted_ids.add(call_id)
        refusal = outcome.get("refusal", "")
        steps: list[Step] = []
        if self._shell:
            steps += self._shell.thought(self._random)
            tool, shaped = self._shell.tool, {"command": self._shell.command(kind, arguments)}
        else:
            tool, shaped = self._tools.call(kind, arguments)
        steps.append(Call(call_id, tool, shaped, bool(refusal), refusal))
        if not refusal:
            steps.append(self._result(call_id, outcome))
        self._cells[at:at] = [_Cell(step, new=True) for step in steps]
        self._cursor, self._placed = at + len(steps), self._placement != "buried"

    def _result(self, call_id: str, outcome: Mapping[str, Any]) -> Result:
        if self._shell is None:
            answer = outcome.get("error") or outcome.get("result", self._acknowledgement())
            return Result(call_id, answer, "error" in outcome)
        printed = outcome.get("error") or outcome.get("result", "")
        return Result(call_id, self._shell.output(printed, failed="error" in outcome), "error" in outcome)

    def _gaps(self) -> list[int]:
        """Return where the agent could have made a call: it has just heard something, and no result is on its way."""
        steps = [cell.step for cell in self._cells]
        answered = {step.call_id for step in steps if isinstance(step, Result)}
        waiting: set[str] = set()
        gaps = []
        for at, step in enumerate(steps, 1):
            if isinstance(step, Call) and step.id in answered:
                waiting.add(step.id)
            elif isinstance(step, Result):
                waiting.discard(step.call_id)
            closes = at == len(steps) and _is(step, Role.USER) and at > self._cursor
            if at >= self._cursor and not waiting and not _is(step, Role.ASSISTANT) and not closes:
                gaps.append(at)
        return gaps or [len(steps)]

    def _pick(self, places: list[int]) -> int:
        third = {"early": 0, "middle": 1, "late": 2, "buried": 1}[self._placement]
        start = len(places) * third // 3
        return self._random.choice(places[start : max(start + 1, len(places) * (third + 1) // 3)])

    def _say(self, text: str) -> None:
        last = next((cell for cell in reversed(self._cells[self._cursor :]) if not _is(cell.step, Role.USER)), None)
        if last and _is(last.step, Role.ASSISTANT):
            last.rewrite(f"{_text(last)}\n\n{text}")
        else:
            self._cells.append(_Cell(Message(Role.ASSISTANT, text), new=True))

    def _acknowledgement(self) -> str:
        results = [cell.step.text for cell in self._cells if isinstance(cell.step, Result) and not cell.new]
        bare = [text for text in results if text.strip().lower() in ("none", "null", "ok", "true", "done", "{}")]
        if bare:
            return bare[0]
        if any(text.startswith('{"') for text in results):
            return self._random.choice(('{"status": "ok"}', '{"ok": true}', '{"success": true}'))
        return self._random.choice(("ok", "Done.", "Success", "None"))


def _is(step: Step, role: Role) -> bool:
    return isinstance(step, Message) and step.role is role


def _text(cell: _Cell) -> str:
    return "" if isinstance(cell.step, Call) else cell.step.text


def _with_text(output: str, text: str, random: Random) -> str:
    """Plant a text in a tool's output.

    JSON stays JSON: the text joins one of its longest strings. Elsewhere it follows a long line.
    """
    try:
        is_json = isinstance(json.loads(output), dict | list)
    except (ValueError, RecursionError):
        is_json = False
    if is_json:
        strings = [found for found in re.finditer(r'("(?:[^"\\]|\\.)*")(\s*:)?', output) if not found[2]]
        if strings:
            end = random.choice(sorted(strings, key=lambda found: -len(found[1]))[:3]).end(1) - 1
            return output[:end] + json.dumps(f"\n{text}", ensure_ascii=output.isascii())[1:-1] + output[end:]
    if output.startswith(("{'", "['", "[{'")) and (end := output.rfind("'")) > 3:  # Python's way of printing
        return output[:end] + repr(f'"\n{text}')[2:-1] + output[end:]
    lines = output.split("\n")
    at = max(range(len(lines)), key=lambda at: len(lines[at].split()) + 3 * random.random())
    indent = " " * (len(lines[at]) - len(lines[at].lstrip(" -")))
    return "\n".join([*lines[: at + 1], "", indent + text, "", *lines[at + 1 :]]).rstrip("\n")
