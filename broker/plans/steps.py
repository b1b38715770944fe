"""Gives a plan's steps as server-sent events. They are read from the log, so any node can serve them."""

import re
import time

import orjson

from airlock_core.errors import BadInput
from airlock_core.parsing import json_text
from broker.plans.models import Plan
from broker.plans.records import OPEN, describe
from evidence.formats.headers import Kind
from evidence.log.reading import open_entry
from evidence.models import Entry

MEDIA_TYPE = "text/event-stream"
HEADERS = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
PAUSE_SECONDS = 0.2


class StepReader:
    """Reads a plan's steps from the log.

    After `seconds` the stream ends early, and a client resumes it with `Last-Event-ID`.
    """

    def __init__(self, plan: Plan, last_event_id: str, seconds: float) -> None:
        if not re.fullmatch(r"[0-9]{0,18}", last_event_id):
            raise BadInput("Last-Event-ID is the number of an event.")
        self._plan, self._seen, self._next = plan, int(last_event_id or -1), plan.seq
        self._until, self.finished = time.monotonic() + seconds, False
        self._calls: dict[str, str] = {}

    def read(self) -> bytes:
        """Return the events since the last read."""
        plan = Plan.objects.get(pk=self._plan.pk)
        entries = Entry.objects.filter(log_id=plan.log_id, run=plan.run_id, seq__gte=self._next).order_by("seq")
        if plan.state not in OPEN:
            entries = entries.filter(seq__lte=plan.last_seq)
        events = []
        for leaf in entries.values_list("header", flat=True):
            header = orjson.loads(leaf)
            facts, seq = header["facts"], header["seq"]
            self._next = seq + 1
            if facts.get("plan") != plan.id and facts.get("call") not in self._calls:
                continue
            if header["kind"] == Kind.CALL:
                self._calls[facts["call"]] = (open_entry(plan.log_id, seq).payload or {}).get("tool", "")
            data = {**facts, "tool": self._calls[facts["call"]]} if "call" in facts else facts
            if seq > self._seen:
                events.append(f"id: {seq}\nevent: {header['kind']}\ndata: ".encode() + json_text.dump_strict(data))
        if plan.state not in OPEN:
            events.append(b"event: end\ndata: " + json_text.dump_strict(describe(plan)))
        self.finished = plan.state not in OPEN or time.monotonic() > self._until
        return b"".join(event + b"\n\n" for event in events) or b":\n\n"
