"""Reading many entries of a log in one query, for lists."""

from collections.abc import Iterable

import orjson
from django.db.models import OuterRef, Q, Subquery

from evidence.formats.steps import Opened
from evidence.log import payloads
from evidence.models import Entry, Run


def open_entries(places: Iterable[tuple[int, int]]) -> dict[tuple[int, int], Opened]:
    """Return entries with their payloads, keyed by log and sequence number."""
    wanted = [Q(log_id=log_id, seq=seq) for log_id, seq in places]
    if not wanted:
        return {}
    entries = Entry.objects.filter(Q(*wanted, _connector=Q.OR)).annotate(
        run_key=Subquery(Run.objects.filter(pk=OuterRef("run")).values("sealed_key"))
    )
    opened = {}
    columns = ("log_id", "seq", "run", "header", "payload", "run_key", "log__sealed_key")
    for log_id, seq, run, leaf, stored, run_key, log_key in entries.values_list(*columns):
        cipher = payloads.cipher_of(run_key if run else log_key)
        payload = payloads.value_of(payloads.salted_form(cipher, stored)) if cipher and stored else None
        opened[log_id, seq] = Opened(orjson.loads(leaf), payload)
    return opened
