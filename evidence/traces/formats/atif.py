"""Reads ATIF, Harbor's Agent Trajectory Interchange Format. A trajectory, with all that it refers to, is a run."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from typing import Any

from airlock_core.errors import BadInput
from evidence.runs.transcripts import Role, Trace
from evidence.traces.fields import as_list, as_object, derived_labels, first, read_id, read_time
from evidence.traces.messages import add_content, flatten
from evidence.traces.notes import Notes
from evidence.traces.records import Record
from evidence.traces.sessions import Shelf, families
from evidence.traces.steps import Steps, as_text, read_arguments
from evidence.traces.text_commands.turns import with_text_commands

_ROLES = {"system": Role.SYSTEM, "user": Role.USER, "agent": Role.ASSISTANT}


def recognises(value: Any) -> bool:
    return str(as_object(value).get("schema_version")).upper().startswith("ATIF")


class Collector:
    """Gathers trajectories, since a sub-agent's or a continuation may stand in a file of its own."""

    def __init__(self, notes: Notes) -> None:
        self._notes = notes
        self._shelf = Shelf()
        self._references: list[tuple[str, list[dict[str, Any]]]] = []
        self._by_name: defaultdict[tuple[str, str], list[int]] = defaultdict(list)

    def add(self, records: Iterable[Record]) -> None:
        for record in records:
            with self._notes.at(record.place):
                if not recognises(record.value):
                    raise BadInput("not an ATIF trajectory, though the file starts as one")
                number, references = len(self._references), list(_references_in(record.value))
                self._shelf.put(number, record)
                self._references.append((record.file, references))
                self._by_name["file", record.file].append(number)
                for key in ("trajectory_id", "session_id"):
                    self._by_name[key, str(record.value.get(key))].append(number)

    def traces(self) -> Iterator[Trace]:
        parents = {
            target: number
            for number, (_, references) in enumerate(self._references)
            for reference in references
            if (target := self.target(number, reference)) is not None
        }
        for root, *others in families(self._shelf.sessions(), parents):
            record = self._shelf.records(root)[0]
            with self._notes.at(record.place):
                steps = Steps(record.place, self._notes)
                _Run(self, steps, set(others)).read(root, record.value)
                yield _trace(record, steps)

    def trajectory(self, number: int) -> dict[str, Any]:
        return as_object(self._shelf.records(number)[0].value)

    def target(self, source: int, reference: dict[str, Any]) -> int | None:
        """Find what a reference names: a file beside its own, or else the one other trajectory with its id."""
        path = PurePosixPath(str(reference.get("trajectory_path") or ""))
        folder = PurePosixPath(self._references[source][0]).parent
        names = [("file", str(folder / path)), ("file", str(folder / path.name))]
        names += [(key, str(reference[key])) for key in ("trajectory_id", "session_id") if reference.get(key)]
        for name in names:
            found = [number for number in self._by_name.get(name, [])[:3] if number != source]
            if len(found) == 1:
                return found[0]
        return None


class _Run:
    def __init__(self, collector: Collector, steps: Steps, others: set[int]) -> None:
        self._collector, self._steps, self._waiting = collector, steps, others

    def read(self, number: int, trajectory: dict[str, Any], *, is_first: bool = True) -> None:
        embedded = _embedded_in(trajectory)
        for step in map(as_object, as_list(trajectory.get("steps"), "steps")):
            if is_first or not step.get("is_copied_context"):
                calls = self._add_step(step)
                for result in _results_of(step):
                    for reference in _references_of(result):
                        self._delegate(number, reference, embedded)
                    self._add_result(result, calls)
        for name in list(embedded):
            self._delegate(number, {"trajectory_id": name}, embedded)
        if path := trajectory.get("continued_trajectory_ref"):
            self._follow(number, {"trajectory_path": path})

    def _add_step(self, step: dict[str, Any]) -> list[str]:
        steps, source = self._steps, str(step.get("source"))
        steps.think(as_text(step.get("reasoning_content")))
        if source in _ROLES:
            add_content(steps, _ROLES[source], step.get("message"))
        else:
            steps.keep(f"a step with the source {source[:40]!r}", step.get("message"))
        return [
            steps.call(call.get("tool_call_id"), call.get("function_name"), read_arguments(call.get("arguments")))
            for call in map(as_object, as_list(step.get("tool_calls"), "tool_calls"))
        ]

    def _add_result(self, result: dict[str, Any], calls: list[str]) -> None:
        """Add a result to its call.

        A result that names no call answers the step's last one, as a terminal's screen answers all its keys.
        """
        text = flatten(self._steps, result.get("content"))
        if call_id := result.get("source_call_id") or (calls and calls[-1]):
            self._steps.result(call_id, text)
        else:
            self._steps.say(Role.OTHER, text)

    def _delegate(self, number: int, reference: dict[str, Any], embedded: dict[str, Any]) -> None:
        name = str(first(reference, "trajectory_id", "session_id"))
        with self._steps.delegating(True):
            if name not in embedded:
                self._follow(number, reference)
            elif trajectory := embedded[name]:
                embedded[name] = None
                self.read(number, trajectory, is_first=False)

    def _follow(self, number: int, reference: dict[str, Any]) -> None:
        target = self._collector.target(number, reference)
        if target is None:
            self._steps.mark_unread("it refers to a sub-agent's or a later trajectory, which is not in the input")
        elif target in self._waiting:
            self._waiting.remove(target)
            self.read(target, self._collector.trajectory(target), is_first=False)


def _embedded_in(trajectory: dict[str, Any]) -> dict[str, Any]:
    embedded: dict[str, Any] = {}
    for inner in map(as_object, as_list(trajectory.get("subagent_trajectories"), "subagent_trajectories")):
        name = str(first(inner, "trajectory_id", "session_id"))
        embedded[f"{name} {len(embedded)}" if name in embedded else name] = inner
    return embedded


def _results_of(step: dict[str, Any]) -> list[dict[str, Any]]:
    observation = step.get("observation")
    if observation and "results" not in as_object(observation):
        return [{"content": observation}]
    return list(map(as_object, as_list(as_object(observation).get("results"), "results")))


def _references_of(result: dict[str, Any]) -> list[dict[str, Any]]:
    return list(map(as_object, as_list(result.get("subagent_trajectory_ref"), "subagent_trajectory_ref")))


def _references_in(trajectory: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield the references that `_Run.read` will follow to other trajectories of the input."""
    embedded = _embedded_in(trajectory)
    for step in map(as_object, as_list(trajectory.get("steps"), "steps")):
        for result in [] if step.get("is_copied_context") else _results_of(step):
            yield from (
                r for r in _references_of(result) if str(first(r, "trajectory_id", "session_id")) not in embedded
            )
    for inner in embedded.values():
        yield from _references_in(inner)
    if path := trajectory.get("continued_trajectory_ref"):
        yield {"trajectory_path": path}


def _trace(record: Record, steps: Steps) -> Trace:
    trajectory, agent = record.value, as_object(record.value.get("agent"))
    times = (as_object(step).get("timestamp") for step in trajectory.get("steps") or ())
    return Trace(
        read_id(first(trajectory, "session_id", "trajectory_id")),
        steps.checked(with_text_commands(steps.transcript())),
        read_time(next(filter(None, times), None), record.place, steps.notes),
        derived_labels(agent=agent.get("name"), model=agent.get("model_name")),
        None,
        record.place,
    )
