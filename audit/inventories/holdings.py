"""Whose jobs an upload's rows are, where engagements have changed or ended. A provider still owes what came before."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from airlock_core.parsing.labels import name_key
from audit.inventories.jobs import Job


class Holding(NamedTuple):
    """Describes one engagement of a provider: the lab, its accounts, and when it began and ended."""

    lab: str
    accounts: list[str]
    since: int
    until: int | None


class Holdings:
    """Holds the accounts that an upload's window concerns, with the labs that held each."""

    def __init__(self, holdings: Iterable[Holding], start: int, end: int) -> None:
        relevant = sorted((each for each in holdings if each.until is None or each.until > start), key=_age)
        self._holders: dict[str, list[Holding]] = defaultdict(list)
        for holding in reversed(relevant):
            for account in dict.fromkeys(map(name_key, holding.accounts)):
                later = self._holders[account]
                # An account that went on to another lab was the first lab's only while that lab held it.
                if not later or later[-1].lab == holding.lab or holding.since < end:
                    later.append(holding)
        self.labs = {each.lab: each.accounts for each in relevant if self._still_holds(each)}
        """This has each lab's accounts by its latest engagement."""

    def _still_holds(self, holding: Holding) -> bool:
        return any(holding in self._holders[name_key(account)] for account in holding.accounts)

    def lab_of(self, job: Job) -> str | None:
        """Give the lab that held the job's account when it started."""
        latest_first = self._holders.get(name_key(job.account))
        if not latest_first:
            return None
        if len(latest_first) == 1 or job.start is None:
            return latest_first[0].lab
        earlier = (each for each in reversed(latest_first) if each.until is not None and job.start < each.until)
        return next(earlier, latest_first[0]).lab

    def accounts_of(self, lab: str) -> set[str]:
        """Give every account that the lab held in the window, those that were dropped since included."""
        return {account for account, holders in self._holders.items() if any(each.lab == lab for each in holders)}


def _age(holding: Holding) -> tuple[bool, int]:
    return holding.until is None, holding.since
