"""Carries scans over to a monitor that differs from an earlier one only in some tools' tags.

Tags change nothing for a run that never called those tools. Its scan is carried over at once, as a row. An audit
counts only the entries of its own monitor, so for an audit the same result is logged again, still without scanning.
"""

import hmac
from collections.abc import Iterable
from typing import Any

from django.conf import settings
from django.db.models import QuerySet

from airlock_core.db import sql
from evidence.formats.headers import Facts
from evidence.log.entry_lists import open_entries
from evidence.log.reading import open_entry
from taxonomy.models import Monitor, Scan
from taxonomy.scans.guarding import last_name
from taxonomy.scans.recording import Outcome, record_scans

_MOST_TOOLS_CHANGED = 200
_BATCH = 400
_CARRY = """
INSERT INTO taxonomy_scan (monitor_id, run_id, through, seq, failures, tools, carried)
SELECT %s, run_id, through, seq, 0, tools, true FROM taxonomy_scan
WHERE monitor_id = %s AND failures = 0 AND tools IS NOT NULL"""


def tool_digests(tools: Iterable[str]) -> str:
    """Return digests of the tools' names.

    The digests are keyed, since a tool's name is the agent's text and this row outlives an erasure.
    """
    names = {last_name(tool).encode(errors="replace") for tool in tools}
    digests = sorted(hmac.digest(settings.SECRET_KEY.encode(), name, "sha256")[:3].hex() for name in names)
    return f" {' '.join(digests)} "


def carry_over(monitor: Monitor, defined: Facts) -> None:
    """Carry earlier scans over to a new monitor.

    Call it in the transaction that makes the monitor. `defined` are the facts of its entry.
    """
    alike = Monitor.objects.filter(log=monitor.log_id, version=monitor.version, code=monitor.code, judge=monitor.judge)
    earlier = [
        each for each in alike.filter(seq__lt=monitor.seq).order_by("-seq")[:20] if each.additions == monitor.additions
    ]
    if not earlier:
        return
    before = open_entry(monitor.log_id, earlier[0].seq).header["facts"]
    tools = before["tags"].keys() | defined["tags"].keys()
    changed = tool_digests(tool for tool in tools if _standing_of(tool, before) != _standing_of(tool, defined)).split()
    if "accepted_tags" in before and len(changed) <= _MOST_TOOLS_CHANGED:
        unused = " AND tools NOT LIKE %s" * len(changed)
        sql.execute(_CARRY + unused, [monitor.pk, earlier[0].pk, *(f"% {digest} %" for digest in changed)])


def _standing_of(tool: str, defined: Facts) -> tuple[Any, bool]:
    return defined["tags"].get(tool), tool in defined.get("accepted_tags", ())


def unlogged_scans(monitor: Monitor) -> QuerySet[Scan]:
    return monitor.scans.filter(carried=True)


def log_carried_scans(monitor: Monitor) -> None:
    """Log the scans that were carried over to this monitor.

    A run that has been erased or has grown since loses its carried scan, and so counts as unscanned.
    """
    while scans := list(unlogged_scans(monitor).select_related("run")[:_BATCH]):
        valid = [scan for scan in scans if not scan.run.erased and scan.through == scan.run.content_seq]
        unlogged_scans(monitor).filter(run__in={scan.run_id for scan in scans} - {s.run_id for s in valid}).delete()
        entries = open_entries((monitor.log_id, scan.seq) for scan in valid)
        logged = (entries[monitor.log_id, scan.seq] for scan in valid)
        record_scans(
            monitor, [Outcome(s.run, e.header["facts"], e.payload, s.tools) for s, e in zip(valid, logged, strict=True)]
        )
