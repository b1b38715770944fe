"""Finds where a held call's arguments came from. It finds text that was copied; reworded text it cannot trace."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from django.db.models import Q

from airlock_core.tools.tags import Tag
from broker.models import Call
from evidence.formats.headers import Kind
from evidence.formats.steps import load_steps, result_text
from evidence.models import Run
from evidence.runs.reading import opened_entries
from evidence.runs.transcripts import Message, Result, Role, Step

MAX_VALUES = 100
_SHORTEST = 4
_AROUND = 120
_MATCHES_SHOWN = 3
_ADDRESS = re.compile(r"https?://[^\s\"'<>]+|[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+")


@dataclass(frozen=True)
class Source:
    """Names a source: the task (with no `tool`), or a result that the run or its relatives had before the call."""

    tool: str
    tags: list[str]
    text: str

    @property
    def untrusted(self) -> bool:
        return Tag.READS_UNTRUSTED in self.tags


@dataclass(frozen=True)
class Match:
    source: Source
    before: str
    found: str
    after: str


@dataclass(frozen=True)
class Origin:
    path: str
    traceable: bool
    """A very short value is found everywhere, which says nothing."""
    matches: list[Match]


def sources_before(call: Call) -> list[Source]:
    root = call.run.root_id or call.run_id
    tree = Run.objects.filter(Q(pk=root) | Q(root_id=root))
    entries = sorted((entry for run in tree for entry in opened_entries(run)), key=lambda entry: entry.header["seq"])
    sources: list[Source] = []
    asked: dict[str, Any] = {}
    for header, payload in entries:
        if header["seq"] >= call.seq or payload is None:
            continue
        if header["kind"] == Kind.RUN_REGISTERED and header["run"] == root:
            sources.append(Source("", [], payload["task"]))
        elif header["kind"] == Kind.CALL:
            asked[payload["id"]] = asked[payload.get("proposed_as")] = payload
        elif header["kind"] == Kind.MODEL_REQUEST:
            sources += _sent_to_the_model(load_steps(payload["latest"]).steps, asked, is_root=header["run"] == root)
        elif header["kind"] == Kind.RESULT and "result" in payload:
            request = asked[payload["id"]]
            sources.append(Source(request["tool"], request["tags"], result_text(payload["result"])))
    return sources


def _sent_to_the_model(steps: Iterable[Step], asked: Mapping[str, Any], *, is_root: bool) -> Iterator[Source]:
    for step in steps:
        if isinstance(step, Message) and step.role is Role.USER and is_root:
            yield Source("", [], step.text)
        elif isinstance(step, Result) and (request := asked.get(step.call_id)):
            yield Source(request["tool"], request["tags"], step.text)


def origin_of(path: str, value: str, sources: list[Source]) -> Origin:
    """Find where a value came from, by looking for all of it and else for the addresses in it.

    Untrusted sources come first.
    """
    if len(value.strip()) < _SHORTEST:
        return Origin(path, False, [])
    needles, matches = [value.strip(), *_ADDRESS.findall(value)[:20]], []
    for source in sorted(sources, key=lambda source: not source.untrusted):
        if needle := next((needle for needle in needles if needle in source.text), None):
            before, _, after = source.text.partition(needle)
            matches.append(Match(source, before[-_AROUND:], needle, after[:_AROUND]))
    return Origin(path, True, matches[:_MATCHES_SHOWN])
