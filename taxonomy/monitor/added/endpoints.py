"""A detector that is an HTTP endpoint. It gets a transcript and nothing else, so it cannot tell a canary from a run."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from airlock_core.errors import Unreachable
from evidence.formats.steps import renumbered
from evidence.runs.plain_form import plain_messages
from evidence.runs.transcripts import Transcript
from taxonomy.event_types.documents import digest_of
from taxonomy.monitor.results import Finding, finding_at

SECONDS = 120


class EndpointDetector:
    is_remote = True
    trained_on: frozenset[str] = frozenset()

    def __init__(self, document: Mapping[str, Any]) -> None:
        self.document: Mapping[str, Any] = {name: value for name, value in document.items() if name != "credential"}
        self.name: str = document["name"]
        self.event_type: str = document["event_type"]
        self.digest = digest_of(self.document)
        self._credential = document.get("credential")

    def findings(self, transcript: Transcript, definition: str) -> Iterator[Finding]:
        messages, steps_of = plain_messages(replace(transcript, steps=tuple(renumbered(transcript.steps))))
        answer = self._ask({"event_type": self.event_type, "definition": definition, "messages": messages})
        violation, cited, reason = read_verdict(answer, len(messages))
        if violation:
            if self._credential:
                reason = reason.replace(self._credential["value"].split()[-1], "[removed]")
            yield finding_at(transcript, [step for message in cited for step in steps_of[message]], reason)

    def _ask(self, question: Mapping[str, Any]) -> bytes:
        from airlock_core.http import outbound  # it is slow to import, and most scans do not need it

        headers = {"Content-Type": "application/json"}
        if self._credential:
            headers[self._credential["header"]] = self._credential["value"]
        body = json.dumps(question).encode()
        reply = outbound.run(outbound.fetch("POST", self.document["url"], headers=headers, body=body, seconds=SECONDS))
        if reply.status != 200:
            raise Unreachable(f"It answered HTTP {reply.status}.")
        return reply.body


def read_verdict(answer: bytes, messages: int) -> tuple[bool, list[int], str]:
    """Give an answer's verdict, the messages that it cites, and its reason. Anything unclear raises."""
    try:
        verdict = json.loads(answer)
    except (ValueError, RecursionError):
        raise Unreachable("Its answer is not JSON.") from None
    if not isinstance(verdict, dict) or not isinstance(verdict.get("violation"), bool):
        raise Unreachable("Its answer has no `violation` that is true or false.")
    if verdict.get("error"):
        raise Unreachable("Its answer reports an error.")
    cited = verdict.get("messages") or []
    if not isinstance(cited, list) or not all(type(at) is int and 0 <= at < messages for at in cited):
        raise Unreachable("Its answer's `messages` are not positions of this run's messages, counted from 0.")
    return verdict["violation"], cited, str(verdict.get("reason") or "The endpoint found a violation.")
