"""One job's logged runs against its provider's counts, window by window. A surplus in one never fills another."""

from bisect import bisect_right
from dataclasses import dataclass, field

from audit.formats.terms import Terms
from audit.formats.v2.jobs import KnownJob, Window
from audit.formats.v2.runs import Run


@dataclass(slots=True)
class Account:
    """Holds a job's figures, taken from those of its windows that touch the period."""

    counted: int = 0
    logged: int = 0
    unlogged: int = 0
    room: int = 0
    """The counts vouch for so many of the audit's runs."""
    uncounted: list[Run] = field(default_factory=list)
    """These of the audit's runs lie in a window that has no count."""
    lacks_a_count: bool = False
    reported_across_an_edge: int = 0


def account_for(job: KnownJob, claims: list[Run], audited: list[Run], terms: Terms) -> Account:
    """Fill each window's count with the runs that started in it, and then with runs that have no time.

    `claims` are all the job's runs, and `audited` those of them that have the audit's period and labels.
    """
    count = job.sole_count_within(terms.start, terms.end)
    if count is not None and len(claims) == len(audited):  # This is what follows below, in its commonest case.
        return Account(count, len(claims), max(0, count - len(claims)), min(count, len(claims)))
    account, windows, own = Account(), list(job.windows()), {run.id for run in audited}
    cuts = [window.end for window in windows[:-1]]
    timed: list[list[Run]] = [[] for _ in windows]
    untimed: list[Run] = []
    for run in claims:
        (timed[bisect_right(cuts, run.started)] if run.profile.timed else untimed).append(run)

    spare, room_for_untimed = len(untimed), 0
    for window, runs in zip(windows, timed, strict=True):
        filled = spare if window.runs is None else min(spare, max(0, window.runs - len(runs)))
        spare -= filled
        if _touches(window, terms):
            _add_window(account, window, runs, filled, own)
            room_for_untimed += filled
            if window.start < terms.start or window.end > terms.end:
                account.reported_across_an_edge += filled + sum(not run.profile.brokered for run in runs)

    own_untimed = [run for run in untimed if run.id in own]
    if job.job.runs is None:
        account.uncounted += own_untimed
    else:
        account.room += max(0, room_for_untimed - (len(untimed) - len(own_untimed)))
    if job.job.end is not None:
        account.logged += spare
    return account


def _touches(window: Window, terms: Terms) -> bool:
    return window.start < terms.end and (window.end > terms.start or window.start >= terms.start)


def _add_window(account: Account, window: Window, runs: list[Run], filled: int, own: set[str]) -> None:
    of_the_audit = [run for run in runs if run.id in own]
    if window.runs is None:
        account.uncounted += of_the_audit
        account.lacks_a_count = True
        return
    # Runs of another period or with other labels take their room first.
    others = len(runs) - len(of_the_audit)
    account.room += max(0, min(len(of_the_audit), window.runs - others))
    account.counted += window.runs
    account.logged += len(runs) + filled
    account.unlogged += max(0, window.runs - len(runs) - filled)
