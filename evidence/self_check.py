"""Checking a whole log: chain, tree, payloads and signatures, then the query tables against it.

Memory does not grow with the log.
"""

from collections.abc import Callable, Iterator
from hashlib import sha256

import orjson
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from django.db import connection

from airlock_core import clock
from airlock_core.alarms import clear_alarm, raise_alarm
from airlock_core.db import sql
from airlock_core.errors import AirlockError, BadInput
from evidence import payloads
from evidence.append_only import is_protected
from evidence.formats.checkpoints import open_checkpoint
from evidence.formats.headers import BrokenLog, Chain, Header, Kind
from evidence.formats.notes import VerifierKey
from evidence.logs import headers_of_kind, pages
from evidence.models import Log, Run, SelfCheck
from evidence.proofs import span_hashes
from evidence.rotation import verifier_keys
from evidence.run_rows import LIVE, Progress
from evidence.tagging import confirmed_tags

TableCheck = Callable[[Log], Iterator[str]]
TABLE_CHECKS: list[TableCheck] = []
"""Each yields what its package's tables say that the log does not. Packages above add theirs."""

_PAGE = 1000


def check_log(log_id: int, *, tables: bool = True) -> tuple[int, str | None]:
    """How many entries were checked, and the first fault. The outcome is kept, and a fault raises an alarm."""
    log = Log.objects.get(pk=log_id)
    try:
        _check_entries(log)
        _check_checkpoints(log)
        checks = [_check_runs, _check_tags, *TABLE_CHECKS] if tables else []
        problem = next((problem for check in checks for problem in check(log)), None)
    except AirlockError as error:
        problem = error.detail
    if not problem and not is_protected(connection):
        problem = "the triggers that keep the log append-only are missing or switched off"
    outcome = {"checked_at": clock.now(), "size": log.size, "problem": problem or ""}
    SelfCheck.objects.update_or_create(log=log, defaults=outcome)
    if problem:
        raise_alarm(log.lab_id, "log-check-failed", log.name, f"In the log {log.name}, {problem}.")
    elif tables:
        clear_alarm(log.lab_id, "log-check-failed", log.name)
    return log.size, problem


def _check_entries(log: Log) -> None:
    chain = Chain()
    for rows in pages(log.pk, 0, log.size, "header, hashes, payload, kind, run, seq", _PAGE):
        ciphers = _ciphers(log, {row[4] for row in rows})
        for leaf, hashes, stored, kind, run, seq in rows:
            header = chain.add(leaf)
            if hashes != chain.completed:
                raise BrokenLog(seq, "does not match its stored hashes")
            if kind != header.get("kind") or run != header.get("run") or seq != header["seq"]:
                raise BrokenLog(seq, "is filed under another kind, run or number than its header says")
            if run not in ciphers:
                raise BrokenLog(seq, f"is of run {run}, which the table of runs lacks")
            if "payload" in header and (cipher := ciphers[run]) and not _holds(cipher, stored, header["payload"]):
                raise BrokenLog(seq, "has a payload that does not match its hash")
    if chain.tree.size != log.size:
        raise BrokenLog(chain.tree.size, "is missing")
    if b"".join(chain.tree.peaks) != bytes(log.peaks) or chain.completed[:32] != bytes(log.last_hash):
        raise BrokenLog(log.size - 1, "does not lead to the log's stored head")


def _holds(cipher: AESGCM, stored: bytes | None, expected: str) -> bool:
    try:
        return stored is not None and sha256(payloads.salted_form(cipher, stored)).hexdigest() == expected
    except (InvalidTag, ValueError):
        return False


def _ciphers(log: Log, runs: set[str | None]) -> dict[str | None, AESGCM | None]:
    ids = [run for run in runs if run] or [""]
    query = f"SELECT id, sealed_key, log_id FROM evidence_run WHERE id IN ({sql.marks(ids)})"
    keys = {None: log.sealed_key, **{run: key for run, key, log_id in sql.rows(query, ids) if log_id == log.pk}}
    try:
        return {run: payloads.cipher_of(key) for run, key in keys.items()}
    except (InvalidTag, ValueError):
        raise BadInput("a payload key is damaged") from None


def _check_checkpoints(log: Log) -> None:
    keys, after = [VerifierKey.parse(key) for key in verifier_keys(log)], 0
    while notes := dict(log.checkpoints.filter(size__gt=after).order_by("size").values_list("size", "note")[:_PAGE]):
        if (after := max(notes)) > Log.objects.get(pk=log.pk).size:
            raise BrokenLog(log.size, f"is missing: a checkpoint of {after} entries was signed")
        roots = span_hashes(log.pk, [(0, size) for size in notes])
        for size, note in notes.items():
            if open_checkpoint(note, keys).root != roots[0, size]:
                raise BrokenLog(size - 1, f"or one before it differs from the signed checkpoint of {size} entries")


def _check_runs(log: Log) -> Iterator[str]:
    after = -1
    while runs := list(log.runs.filter(seq__gt=after).order_by("seq")[:500]):
        after = runs[-1].seq
        entries: dict[str, list[Header]] = {run.id: [] for run in runs}
        query = f"SELECT run, header FROM evidence_entry WHERE run IN ({sql.marks(runs)}) ORDER BY seq"
        for run_id, leaf in sql.rows(query, list(entries)):
            entries[run_id].append(orjson.loads(leaf))
        for run in runs:
            if column := _first_difference(run, entries[run.id], log.size):
                yield f"the table of runs differs from the log in the {column} of run {run.id}"


def _first_difference(run: Run, headers: list[Header], checked_size: int) -> str | None:
    if not headers or headers[0]["kind"] != Kind.RUN_REGISTERED:
        return "registration"
    facts, progress = headers[0]["facts"], Progress(state=LIVE)
    logged = {"seq": headers[0]["seq"], "root_id": facts.get("root"), "job": facts.get("job", {})}
    logged |= {name: facts[name] for name in ("mode", "started", "labels")}
    if headers[-1]["seq"] < checked_size:  # otherwise it has moved on since its row was read
        for header in headers:
            progress.note(header["kind"], header["seq"], header["facts"])
        logged |= {name: getattr(progress, name) for name in Progress.__slots__}
        logged["erased"] = any(header["kind"] == Kind.RUN_ERASED for header in headers)
    return next((name for name, value in logged.items() if getattr(run, name) != value), None)


def _check_tags(log: Log) -> Iterator[str]:
    stored = confirmed_tags(log.pk)
    headers = headers_of_kind(log.pk, Kind.TOOLS_TAGGED)
    logged = {tool: frozenset(tags) for header in headers for tool, tags in header["facts"]["tools"].items()}
    if stored != logged and not (headers and headers[-1]["seq"] >= log.size):
        yield "the table of tools' tags differs from the log"
