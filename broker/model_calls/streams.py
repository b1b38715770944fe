"""Lets a streamed answer through event by event, with no I/O.

Text goes on at once, as the provider's own bytes. From the first local call or the answer's end on, events wait until
the answer is logged and its calls are decided. An event that may hold the start of a secret waits for the next one.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

from airlock_core.errors import AirlockError, Unreachable
from broker.calls.scrubbing import REMOVED, Scrubber
from broker.model_calls.protocols.base import Json, Notices, Protocol

MAX_EVENT_BYTES = 16 << 20

_EVENT_END = re.compile(rb"(?:\r\n|\n|\r(?!\n)){2}")
_END_OF_CHUNKS = b"[DONE]"
_PINGS = ("ping", "keepalive")


@dataclass(slots=True)
class _Event:
    raw: bytes
    data: Json | None


class Stream:
    def __init__(self, protocol: Protocol, scrubber: Scrubber, *, hides_usage: bool) -> None:
        self.assembly = protocol.new_assembly()
        self._protocol, self._scrubber, self._hides_usage = protocol, scrubber, hides_usage
        self._unfinished = bytearray()
        self._waiting: list[_Event] = []
        self._waits_to_the_end = False
        self._last_sent = self._waiting_text = ""

    def feed(self, chunk: bytes) -> bytes:
        """Take in the provider's next bytes, and give those that the agent may have now."""
        return b"".join(self._take(raw) for raw in self._events_ending_in(chunk))

    def close(self) -> bytes:
        """Take in a last event that no empty line ended."""
        return self.feed(b"\n\n") if self._unfinished.strip() else b""

    def rest(self, notices: Notices) -> bytes:
        """Give the events that were waiting."""
        waiting = self._released()
        if not notices:
            return b"".join(event.raw for event in waiting)
        events = self.assembly.without_denied([each.data for each in waiting if each.data is not None], notices)
        return b"".join([*map(self._written, events), *(each.raw for each in waiting if each.data is None)])

    def error(self, error: AirlockError) -> bytes:
        return self._written(self._protocol.error_event(error))

    def _events_ending_in(self, chunk: bytes) -> Iterator[bytes]:
        searched = max(0, len(self._unfinished) - 3)
        self._unfinished += chunk
        ends = [found.end() for found in _EVENT_END.finditer(self._unfinished, searched)]
        events = [bytes(self._unfinished[start:end]) for start, end in zip([0, *ends], ends, strict=False)]
        del self._unfinished[: sum(map(len, events))]
        if len(self._unfinished) > MAX_EVENT_BYTES:
            raise Unreachable(f"One of its events is over {MAX_EVENT_BYTES >> 20} MiB.", code="reply-too-large")
        return iter(events)

    def _take(self, raw: bytes) -> bytes:
        raw = self._scrubber.clean_bytes(raw)
        lines = raw.removeprefix(b"\xef\xbb\xbf").splitlines()
        text = b"\n".join(line[5:] for line in lines if line.startswith(b"data:")).strip()
        if text == _END_OF_CHUNKS:
            self.assembly.ended |= not self._protocol.names_events
            self._waiting.append(_Event(raw, None))
            return b""
        data = _parsed(text) if text else None
        if data is None or data.get("type") in _PINGS:
            return raw
        self._waits_to_the_end |= self.assembly.take(data)
        if self.assembly.failed:
            self._waiting = []
            return raw if not self._waits_to_the_end else self._written(_without_output(data))
        if self._hides_usage and data.get("usage") and not data.get("choices"):
            return b""
        self._waiting.append(_Event(raw, data))
        if self._waits_to_the_end:
            return b""
        self._waiting_text += "".join(holder[key] for holder, key in self.assembly.pieces(data))
        if self._scrubber.ends_in_part_of_a_secret(self._last_sent + self._waiting_text):
            return b""
        return b"".join(event.raw for event in self._released())

    def _released(self) -> list[_Event]:
        """Give the waiting events, without any secret that is spread over several of them."""
        waiting, self._waiting, self._waiting_text = self._waiting, [], ""
        places = [(each, *piece) for each in waiting if each.data for piece in self.assembly.pieces(each.data)]
        text = self._last_sent + "".join(holder[key] for _, holder, key in places)
        start, self._last_sent = len(self._last_sent), text[-Scrubber.UNNOTICED_START :]
        spans = self._scrubber.plain_spans(text)
        for event, holder, key in places if spans else ():
            end = start + len(holder[key])
            if (kept := _outside(spans, text, start, end)) != holder[key] and event.data:
                holder[key] = kept
                event.raw = self._written(event.data)
            start = end
        return waiting

    def _written(self, event: Json) -> bytes:
        name = f"event: {event.get('type')}\n" if self._protocol.names_events else ""
        return f"{name}data: {json.dumps(event)}\n\n".encode()


def _parsed(text: bytes) -> Json:
    try:
        data = json.loads(text)
    except (ValueError, RecursionError):
        data = None
    if not isinstance(data, dict):
        raise Unreachable("One of its events is not a JSON object.", code="bad-reply")
    return data


def _without_output(failure: Json) -> Json:
    """Remove the output from a failure.

    A failed response lists its items so far, and no call among them has been checked.
    """
    response = failure.get("response")
    failure = {key: value for key, value in failure.items() if key != "choices"}
    return {**failure, "response": {**response, "output": []}} if isinstance(response, dict) else failure


def _outside(spans: list[tuple[int, int]], text: str, start: int, end: int) -> str:
    """Give one piece of a text without the spans. The piece in which a span ends says that something was removed."""
    kept, position = [], start
    for first, last in spans:
        if first < end and last > position:
            kept += [text[position : max(position, first)], REMOVED if last <= end else ""]
            position = min(last, end)
    return "".join([*kept, text[position:end]])
