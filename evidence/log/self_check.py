"""Checking a whole log: chain, tree, payloads and signatures, then the query tables against it.

Memory grows with the runs that are open at one time, not with the log.
"""

from collections.abc import Callable, Iterator
from hashlib import sha256

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from django.db import connection

from airlock_core import clock
from airlock_core.errors import AirlockError
from airlock_core.operations.alarms import clear_alarm, raise_alarm
from evidence.formats.checkpoints import open_checkpoint
from evidence.formats.headers import BrokenLog, Chain, Kind
from evidence.formats.notes import VerifierKey
from evidence.log import payloads
from evidence.log.proofs import span_hashes
from evidence.log.reading import headers_of_kind, pages
from evidence.log.rotation import verifier_keys
from evidence.log.triggers import is_protected
from evidence.models import Log, SelfCheck
from evidence.runs.table_check import RunTableCheck
from evidence.runs.tagging import confirmed_tags

TableCheck = Callable[[Log], Iterator[str]]
TABLE_CHECKS: list[TableCheck] = []
"""Each yields what its package's tables say that the log does not. `airlock_core/wiring.py` fills the list."""

_PAGE = 1000


def check_log(log_id: int) -> tuple[int, str | None]:
    """Check a whole log, and return how many entries were checked and the first fault.

    The outcome is kept, and a fault raises an alarm.
    """
    log = Log.objects.get(pk=log_id)
    try:
        _check_entries(log)
        _check_checkpoints(log)
        checks = [_check_tags, *TABLE_CHECKS]
        problem = next((problem for check in checks for problem in check(log)), None)
    except AirlockError as error:
        problem = error.detail
    except InvalidTag:
        problem = "a payload key is damaged"
    if not problem and not is_protected(connection):
        problem = "the triggers that keep the log append-only are missing or switched off"
    outcome = {"checked_at": clock.now(), "size": log.size, "problem": problem or ""}
    SelfCheck.objects.update_or_create(log=log, defaults=outcome)
    if problem:
        raise_alarm(log.lab_id, "log-check-failed", log.name, f"In the log {log.name}, {problem}.")
    else:
        clear_alarm(log.lab_id, "log-check-failed", log.name)
    return log.size, problem


def _check_entries(log: Log) -> None:
    chain, runs, own_cipher = Chain(), RunTableCheck(log), payloads.cipher_of(log.sealed_key)
    last_hash = b""
    for rows in pages(log.pk, 0, log.size, "header, hashes, payload, kind, run, seq", _PAGE):
        watched, completed = runs.watch({row[4] for row in rows if row[4]}), list[bytes]()
        headers = chain.extend([row[0] for row in rows], completed)
        for (_, hashes, stored, kind, run, seq), header, expected in zip(rows, headers, completed, strict=True):
            cipher, last_hash = own_cipher, expected
            if hashes != expected:
                raise BrokenLog(seq, "does not match its stored hashes")
            if kind != header.get("kind") or run != header.get("run") or seq != header["seq"]:
                raise BrokenLog(seq, "is filed under another kind, run or number than its header says")
            if run:
                if run not in watched:
                    raise BrokenLog(seq, f"is of run {run}, which the table of runs lacks")
                cipher = watched[run].follow(kind, seq, header)
            if cipher and "payload" in header and not _holds(cipher, stored, header["payload"]):
                raise BrokenLog(seq, "has a payload that does not match its hash")
        runs.settle(chain.tree.size)
    if chain.tree.size != log.size:
        raise BrokenLog(chain.tree.size, "is missing")
    if b"".join(chain.tree.peaks) != bytes(log.peaks) or last_hash[:32] != bytes(log.last_hash):
        raise BrokenLog(log.size - 1, "does not lead to the log's stored head")
    runs.finish()


def _holds(cipher: AESGCM, stored: bytes | None, expected: str) -> bool:
    try:
        return stored is not None and sha256(payloads.salted_form(cipher, stored)).hexdigest() == expected
    except (InvalidTag, ValueError):
        return False


def _check_checkpoints(log: Log) -> None:
    keys, after = [VerifierKey.parse(key) for key in verifier_keys(log)], 0
    while notes := dict(log.checkpoints.filter(size__gt=after).order_by("size").values_list("size", "note")[:_PAGE]):
        if (after := max(notes)) > Log.objects.get(pk=log.pk).size:
            raise BrokenLog(log.size, f"is missing: a checkpoint of {after} entries was signed")
        roots = span_hashes(log.pk, [(0, size) for size in notes])
        for size, note in notes.items():
            if open_checkpoint(note, keys).root != roots[0, size]:
                raise BrokenLog(size - 1, f"or one before it differs from the signed checkpoint of {size} entries")


def _check_tags(log: Log) -> Iterator[str]:
    stored = confirmed_tags(log.pk)
    headers = headers_of_kind(log.pk, Kind.TOOLS_TAGGED)
    logged = {tool: frozenset(tags) for header in headers for tool, tags in header["facts"]["tools"].items()}
    if stored != logged and not (headers and headers[-1]["seq"] >= log.size):
        yield "the table of tools' tags differs from the log"
