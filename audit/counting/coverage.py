"""Which uploads speak for a period, and which parts of it no inventory covers."""

from collections.abc import Iterable
from dataclasses import dataclass

from airlock_core import clock
from audit.counting.ledger import Ledger
from audit.inventories.slices import field_key
from evidence.formats.headers import Facts, Kind

Window = tuple[int, int]
_SEAM = clock.SECOND
"""A day that ends at 23:59:59 leaves no gap before the next."""


def uploads_for(ledger: Ledger, start: int, end: int) -> list[Facts]:
    """Those that overlap the period and that no correction has superseded, oldest first."""
    uploads = ledger.facts_of(Kind.INVENTORY_UPLOADED)
    superseded = {(upload["provider"], upload.get("supersedes")) for upload in uploads}
    return [
        u for u in uploads if (u["provider"], u["upload"]) not in superseded and u["start"] < end and u["end"] > start
    ]


def gaps_in(start: int, end: int, windows: Iterable[Window]) -> list[Window]:
    gaps, reached = [], start
    for first, last in sorted(windows):
        if min(first, end) - reached > _SEAM:
            gaps.append((reached, min(first, end)))
        reached = max(reached, last)
    return gaps + [(reached, end)] * (end - reached > _SEAM or reached == start < end)


def _union(windows: Iterable[Window]) -> list[Window]:
    merged: list[Window] = []
    for first, last in sorted(windows):
        if merged and first <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(last, merged[-1][1]))
        else:
            merged.append((first, last))
    return merged


def provider_gaps(start: int, end: int, accounts: Iterable[str], uploads: Iterable[Facts]) -> list[Window]:
    """A moment is covered only if it is for every one of the lab's accounts."""
    uploads = list(uploads)
    return _union(
        gap
        for account in accounts
        for gap in gaps_in(start, end, [(u["start"], u["end"]) for u in uploads if field_key(account) in u["accounts"]])
    )


@dataclass(frozen=True)
class Coverage:
    uploads: list[Facts]
    gaps: dict[str, list[Window]]
    """For every provider that is engaged, or was at any time since the period began."""

    @classmethod
    def of(cls, ledger: Ledger, start: int, end: int) -> "Coverage":
        accounts: dict[str, list[str]] = {}
        changes = [*ledger.kept[Kind.ENGAGEMENT_BEGAN], *ledger.kept[Kind.ENGAGEMENT_ENDED]]
        for header in sorted(changes, key=lambda header: header["seq"]):
            facts = header["facts"]
            if facts["kind"] == "provider":
                accounts[facts["party"]] = facts["accounts"]
                if header["kind"] == Kind.ENGAGEMENT_ENDED and header["time"] <= start:
                    del accounts[facts["party"]]
        uploads, so_far = uploads_for(ledger, start, end), min(end, ledger.time)
        gaps = {
            provider: provider_gaps(start, so_far, named, [u for u in uploads if u["provider"] == provider])
            for provider, named in sorted(accounts.items())
        }
        return cls(uploads, gaps)

    def covers(self, provider: str, moment: int) -> bool:
        """For a run that names no engaged provider, whether all of them do."""
        asked = [self.gaps[provider]] if provider in self.gaps else list(self.gaps.values())
        return bool(self.uploads and asked) and not any(
            first <= moment <= last for gaps in asked for first, last in gaps
        )
