"""Roots and proofs for any size, from stored subtree hashes: one query of a logarithmic number of rows."""

from collections.abc import Iterable, Sequence

from airlock_core.db import sql
from airlock_core.errors import BadInput
from evidence.formats import merkle
from evidence.formats.headers import Chain
from evidence.formats.merkle import HASH_SIZE, Span, Subtree
from evidence.models import Log

_ROWS_A_QUERY = 500


def span_hashes(log_id: int, spans: Iterable[Span]) -> dict[Span, bytes]:
    distinct = set(spans)
    wanted = sorted({last for span in distinct for last, _ in merkle.subtrees(span)})
    rows: dict[int, bytes] = {}
    for at in range(0, len(wanted), _ROWS_A_QUERY):
        seqs = wanted[at : at + _ROWS_A_QUERY]
        query = f"SELECT seq, hashes FROM evidence_entry WHERE log_id = %s AND seq IN ({sql.marks(seqs)})"
        rows.update(sql.rows(query, [log_id, *seqs]))

    def stored(subtree: Subtree) -> bytes:
        last, height = subtree
        return rows[last][height * HASH_SIZE : (height + 1) * HASH_SIZE]

    return {span: merkle.span_hash(span, stored) for span in distinct}


def _in_order(log: Log, spans: Sequence[Span]) -> list[bytes]:
    hashes = span_hashes(log.pk, spans)
    return [hashes[span] for span in spans]


def root_at(log: Log, size: int) -> bytes:
    return _in_order(log, [(0, size)])[0]


def chain_at(log_id: int, size: int) -> Chain:
    """Give the chain as the stored hashes say that it stood after so many entries."""
    if not size:
        return Chain()
    peaks = [(last + 1 - (1 << height), last + 1) for last, height in merkle.subtrees((0, size))]
    hashes = {span: bytes(found) for span, found in span_hashes(log_id, [*peaks, (size - 1, size)]).items()}
    return Chain(merkle.Frontier(size, [hashes[span] for span in peaks]), hashes[size - 1, size])


def inclusion_proof(log: Log, index: int, size: int) -> list[bytes]:
    if not index < size <= log.size:
        raise BadInput(f"`index` must be under `size`, and `size` at most the log's, which is {log.size}.")
    return _in_order(log, merkle.inclusion_spans(index, size))


def consistency_proof(log: Log, old: int, size: int) -> list[bytes]:
    if not old <= size <= log.size:
        raise BadInput(f"`old` must be at most `size`, and `size` at most the log's, which is {log.size}.")
    return _in_order(log, merkle.consistency_spans(old, size))
