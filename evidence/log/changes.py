"""For sweeps that run every second: which logs to look at again, so that idle labs cost them nothing."""

import time
from collections.abc import Callable

from evidence.models import Log

_FORGET_AFTER_SECONDS = 30


class ChangedLogs:
    """Remembers, in this process, where each log's head stood when there was nothing left to do for it.

    It forgets when the consortium's log grows, as by a new taxonomy, and every half minute for what falls due by time.
    """

    def __init__(self) -> None:
        self._settled: set[tuple[int, bytes]] = set()
        self._forget_at = 0.0

    def visit(self, is_settled: Callable[[Log], bool]) -> None:
        rows = Log.objects.values_list("pk", "last_hash", "lab")
        heads = {(log_id, bytes(last_hash)) for log_id, last_hash, _ in rows}
        shared = {(log_id, bytes(last_hash)) for log_id, last_hash, lab in rows if lab is None}
        if time.monotonic() >= self._forget_at or not shared <= self._settled:
            self._settled, self._forget_at = set(), time.monotonic() + _FORGET_AFTER_SECONDS
        self._settled &= heads
        for head in sorted(heads - self._settled):
            if is_settled(Log.objects.get(pk=head[0])):
                self._settled.add(head)
