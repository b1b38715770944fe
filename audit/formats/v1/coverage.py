"""Which uploads speak for a period, and which parts of it no inventory covers."""

from collections.abc import Iterable
from dataclasses import dataclass

from airlock_core import clock
from airlock_core.parsing.labels import name_key
from audit.formats.terms import DEFAULT_CLOCK_ALLOWANCE
from audit.formats.v1.ledger import Ledger
from evidence.formats.headers import Facts, Kind

Window = tuple[int, int]
SEAM = clock.SECOND
"""A day that ends at 23:59:59 leaves no gap before the next."""


def uploads_for(ledger: Ledger, start: int, end: int) -> list[Facts]:
    """Return the uploads that overlap the period and that no correction has superseded, oldest first."""
    uploads = ledger.facts_of(Kind.INVENTORY_UPLOADED)
    superseded = {(upload["provider"], upload.get("supersedes")) for upload in uploads}
    return [
        u for u in uploads if (u["provider"], u["upload"]) not in superseded and u["start"] < end and u["end"] > start
    ]


def covered_until(window_end: int, uploaded_at: int) -> int:
    """Return the time up to which an upload covers its window.

    An upload cannot list jobs that had not begun when it was made.
    """
    return min(window_end, uploaded_at + DEFAULT_CLOCK_ALLOWANCE)


def gaps_in(start: int, end: int, windows: Iterable[Window]) -> list[Window]:
    gaps, reached = [], start
    for first, last in sorted(window for window in windows if window[0] < window[1]):
        if min(first, end) - reached > SEAM:
            gaps.append((reached, min(first, end)))
        reached = max(reached, last)
    nothing_is_covered = reached == start < end
    if end - reached > SEAM or nothing_is_covered:
        gaps.append((reached, end))
    return gaps


def _union(windows: Iterable[Window]) -> list[Window]:
    merged: list[Window] = []
    for first, last in sorted(windows):
        if merged and first <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(last, merged[-1][1]))
        else:
            merged.append((first, last))
    return merged


def provider_gaps(start: int, end: int, accounts: Iterable[str], uploads: Iterable[Facts]) -> list[Window]:
    """Return the stretches that a provider's uploads leave uncovered.

    A moment is covered only if it is covered for every one of the lab's accounts.
    """
    uploads = list(uploads)
    return _union(
        gap
        for account in accounts
        for gap in gaps_in(start, end, [(u["start"], u["end"]) for u in uploads if name_key(account) in u["accounts"]])
    )


def _accounts_since(ledger: Ledger, start: int) -> dict[str, set[str]]:
    """Return, by provider, the accounts of every engagement that had not ended by `start`."""
    accounts: dict[str, set[str]] = {}
    changes = [*ledger.kept[Kind.ENGAGEMENT_BEGAN], *ledger.kept[Kind.ENGAGEMENT_ENDED]]
    for header in sorted(changes, key=lambda header: header["seq"]):
        facts = header["facts"]
        if facts["kind"] == "provider":
            accounts.setdefault(facts["party"], set()).update(facts["accounts"])
            if header["kind"] == Kind.ENGAGEMENT_ENDED and header["time"] <= start:
                del accounts[facts["party"]]
    return accounts


@dataclass(frozen=True)
class Coverage:
    uploads: list[Facts]
    gaps: dict[str, list[Window]]
    """For every provider that is engaged, or was at any time since the period began."""

    @classmethod
    def of(cls, ledger: Ledger, start: int, end: int) -> "Coverage":
        accounts, so_far = _accounts_since(ledger, start), min(end, ledger.time)
        uploads = uploads_for(ledger, start, end)
        made = {header["facts"]["upload"]: header["time"] for header in ledger.kept[Kind.INVENTORY_UPLOADED]}
        known = [{**u, "end": covered_until(u["end"], made[u["upload"]])} for u in uploads]
        gaps = {
            provider: provider_gaps(start, so_far, named, [u for u in known if u["provider"] == provider])
            for provider, named in sorted(accounts.items())
        }
        return cls(uploads, gaps)

    def covers(self, provider: str, moment: int) -> bool:
        """Tell whether the provider's uploads cover this moment.

        For a run that names no engaged provider, all of the providers must cover it.
        """
        asked = [self.gaps[provider]] if provider in self.gaps else list(self.gaps.values())
        return bool(self.uploads and asked) and not any(
            first <= moment <= last for gaps in asked for first, last in gaps
        )
