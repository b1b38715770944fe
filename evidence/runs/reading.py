"""Finds runs, and reads them from the log."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import orjson
from django.db import connection
from django.db.models import BooleanField, QuerySet
from django.db.models.expressions import RawSQL

from airlock_core.db import sql
from airlock_core.errors import AirlockError
from airlock_core.tenants.access import Actor, one_of
from evidence.formats.headers import CONTENT_KINDS, BrokenLog, Header, Kind, payload_hash
from evidence.formats.model_turns import History
from evidence.formats.steps import Opened, Sourced, transcript_of
from evidence.log import payloads
from evidence.log.appending import Appender, append
from evidence.models import Run


class Erased(AirlockError):
    code = "run-erased"
    status = 410


def own_runs(actor: Actor) -> QuerySet[Run]:
    """Return the lab's runs. A lab knows which runs it started, so its own lists leave canaries out."""
    return Run.objects.filter(log__lab=actor.organisation, is_canary=False)


def access_run(actor: Actor, run_id: str) -> Run:
    return one_of(own_runs(actor), "run", pk=run_id)


def runs_of(log: Appender) -> QuerySet[Run]:
    """Return the log's runs as they stand, with all that this block has appended."""
    log.flush()
    return Run.objects.filter(log_id=log.log_id)


def with_labels(runs: QuerySet[Run], labels: Mapping[str, str]) -> QuerySet[Run]:
    """Keep the runs that have all these labels.

    Django's own JSON lookups read a key of digits as an index, and a value such as `true` as JSON.
    """
    if connection.vendor == "postgresql":
        return runs.filter(labels__contains=dict(labels)) if labels else runs
    has_label = "EXISTS (SELECT 1 FROM json_each(evidence_run.labels) WHERE key = %s AND value = %s)"
    for label in labels.items():
        runs = runs.filter(RawSQL(has_label, label, output_field=BooleanField()))
    return runs


def stored_entries(run: Run) -> Iterator[tuple[bytes, Header, bytes | None]]:
    """Yield each entry's exact bytes, its header, and its salted payload, checked against the header."""
    cipher = payloads.cipher_of(run.sealed_key)
    for leaf, stored in sql.rows("SELECT header, payload FROM evidence_entry WHERE run = %s ORDER BY seq", [run.id]):
        header, salted = orjson.loads(leaf), None
        if cipher and "payload" in header:
            salted = payloads.salted_form(cipher, stored)
            if payload_hash(salted) != header["payload"]:
                raise BrokenLog(header["seq"], "has a payload that does not match its hash")
        yield leaf, header, salted


def opened_entries(run: Run) -> list[Opened]:
    return [Opened(header, salted and payloads.value_of(salted)) for _, header, salted in stored_entries(run)]


def read_transcript(run: Run) -> Sourced:
    """Read a run's transcript as it stood when `run` was fetched, through `run.content_seq`."""
    if run.erased:
        raise Erased("This run was erased. Its entries remain, without their payloads.")
    entries = opened_entries(run)
    return transcript_of(e for e in entries if e.header["kind"] in CONTENT_KINDS and e.header["seq"] <= run.content_seq)


def history_marks(run: Run) -> dict[int, str]:
    """Return, by entry, how each request to a model broke with the run's conversation so far, if it did."""
    requests = sql.rows(
        "SELECT header FROM evidence_entry WHERE run = %s AND kind = %s", [run.id, Kind.MODEL_REQUEST.value]
    )
    marks = {header["seq"]: header["facts"]["history"] for header in (orjson.loads(leaf) for (leaf,) in requests)}
    return {seq: mark for seq, mark in marks.items() if mark not in (History.FIRST, History.CONTINUED)}


def add_note(actor: Actor, run: Run, text: str) -> int:
    """Append a note to a run. A note never changes what an audit covers."""
    return append(run.log_id, Kind.RUN_NOTED, {"by": actor.name}, run=run.id, payload={"text": text})


def positions_in_entries(seqs: Iterable[int]) -> list[int]:
    """Given each step's entry, return each step's position among the steps of that entry, which is its `nth`."""
    positions, earlier = [], Counter[int]()
    for seq in seqs:
        positions.append(earlier[seq])
        earlier[seq] += 1
    return positions


def step_cited(citation: Mapping[str, Any], seqs: Sequence[int]) -> int | None:
    """Given each step's entry, return where a cited step stands now, or None if that cannot be told.

    A citation is found by its entry, since text that joined the run later may have moved its step. One from an earlier
    release has no `nth`.
    """
    places = [place for place, seq in enumerate(seqs) if seq == citation["seq"]]
    if "nth" in citation and citation["nth"] < len(places):
        return places[citation["nth"]]
    if citation["step"] in places:
        return citation["step"]
    return places[0] if len(places) == 1 else None
