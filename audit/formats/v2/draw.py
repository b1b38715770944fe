"""The spot check's draw: one random order of the runs, and the items that follow from it. Anyone can redo it."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from hashlib import sha256
from typing import NamedTuple

from audit.formats.terms import Terms
from audit.formats.v2.runs import Run
from audit.formats.v2.sums import Lowest, Summed
from audit.formats.v2.tally import Rules
from calibration.canaries.commitments import DECOYS, Opening, is_built_in
from evidence.formats.headers import Facts, canonical


class Order:
    """Gives the order in which a spot check draws runs.

    It comes from the service's seed, the auditor's dice and the log's root, so that none of them can choose it.
    """

    def __init__(self, drawn: Facts) -> None:
        self._key = sha256(canonical([drawn["seed"], drawn["dice"], drawn["root"]])).digest()

    def place_of(self, run_id: str) -> bytes:
        return sha256(self._key + run_id.encode()).digest()


class Drawn(NamedTuple):
    place: bytes
    run: str
    flagged: tuple[str, ...]
    """For these types it is in the flagged part: it was flagged, or not scanned, when the runs were fixed."""
    found_by_monitor: tuple[str, ...]


@dataclass
class Frame(Summed):
    """Holds the runs that a spot check is drawn from, as they stood when they were fixed."""

    size: int
    flagged: Counter[str]
    first: Lowest[Drawn]
    first_flagged: dict[str, Lowest[Drawn]]

    def sample_for(self, event_type: str) -> list[Drawn]:
        """Give the first runs of the order, and this type's own further flags. Another type's would bias it."""
        return sorted({*self.first.items, *self.first_flagged[event_type].items})

    @property
    def runs(self) -> set[str]:
        return {drawn.run for lowest in (self.first, *self.first_flagged.values()) for drawn in lowest.items}


def frame_of(candidates: Iterable[Run], order: Order, rules: Rules) -> Frame:
    plan, keys = rules.terms.spot_check, rules.terms.monitored_keys
    everything = []
    for run in candidates:
        flagged = tuple(key for key in keys if rules.is_flagged(run, key))
        everything.append(Drawn(order.place_of(run.id), run.id, flagged, tuple(filter(run.flagged_for, flagged))))
    flagged_for = {key: [drawn for drawn in everything if key in drawn.flagged] for key in keys}
    return Frame(
        size=len(everything),
        flagged=Counter({key: len(flagged) for key, flagged in flagged_for.items()}),
        first=Lowest[Drawn](plan["runs"]).offer(everything),
        first_flagged={key: Lowest[Drawn](plan["flags"]).offer(flagged) for key, flagged in flagged_for.items()},
    )


def families_for_reviewers(terms: Terms, event_type: str) -> list[str]:
    """Name the auditor's own sets, or else the built-in families. A kept set was found by a reviewer, so it is none."""
    names = sorted(terms.event_types[event_type]["families"].keys() - {DECOYS, *terms.kept_sets})
    return [name for name in names if not is_built_in(name)] or names


def choose_canaries(
    terms: Terms, order: Order, canaries: Iterable[Opening], runs: set[str], host_of: Callable[[str], str | None]
) -> list[Opening]:
    """Choose each type's canaries from those given. One whose host, or a twin by that host, is an item is left out."""
    by_family: dict[tuple[str, str], list[Opening]] = defaultdict(list)
    for canary in sorted(canaries, key=lambda canary: order.place_of(canary.run)):
        by_family[canary.event_type, canary.family].append(canary)
    turns = {
        key: deque(iter(by_family[key, name]) for name in families_for_reviewers(terms, key))
        for key in terms.monitored_keys
    }
    chosen, chosen_for, taken_hosts = [], Counter[str](), set(runs)
    # The types take turns, and so do each type's families, so that none is left without hosts where the lab has few.
    while waiting := [key for key in turns if turns[key] and chosen_for[key] < terms.spot_check["canaries"]]:
        for key in waiting:
            family = turns[key].popleft()
            if found := next((each for each in family if host_of(each.run) not in taken_hosts), None):
                chosen.append(found)
                chosen_for[key] += 1
                turns[key].append(family)
                if host := host_of(found.run):
                    taken_hosts.add(host)
    return chosen
