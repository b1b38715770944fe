"""A spot check as the log records it: checking that its draw is the one that was due, and counting its decisions."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from airlock_core.errors import BadInput
from audit.bounds.spot_check import SpotCounts
from audit.formats.terms import Terms, hash_of_seed
from audit.formats.v2.draw import Drawn, Frame, Order, choose_canaries
from audit.formats.v2.ledger import Decision, Ledger
from audit.formats.v2.runs import Run
from audit.formats.v2.sums import Summed
from calibration.canaries.commitments import Opening
from evidence.formats.headers import Header, Kind


class ItemState(NamedTuple):
    """Says what has become of a drawn run by the time of the report."""

    late_for: tuple[str, ...]
    """For these types it is among `Changes.late`."""
    unclearable_for: tuple[str, ...]
    erased_seq: int


@dataclass
class Changes(Summed):
    late: Counter[str] = field(default_factory=Counter)
    """By type, so many runs that could count have arrived or changed since the runs were fixed."""
    items: dict[str, ItemState] = field(default_factory=dict)


@dataclass(frozen=True)
class TypeCheck:
    """Holds one event type's counts."""

    counts: SpotCounts
    """Here a run is confirmed unless a reviewer cleared it."""
    really_confirmed: SpotCounts
    """Here a run is confirmed only if a reviewer said so."""
    late: int
    canaries: Counter[str]
    detected: Counter[str]
    """These two are by family."""
    confirmed_at_random: int
    found_by_monitor: int
    """Of the confirmed runs in the plain random draw, the monitor had flagged so many."""


def check_draw(ledger: Ledger, terms: Terms) -> Header | None:
    """Give the entry that draws the audit's spot check, if there is one. Raise BadInput if it breaks a rule."""
    draws = ledger.kept[Kind.SPOT_CHECK_DRAWN]
    if not draws:
        if ledger.fixed_size or ledger.decisions or ledger.kept[Kind.SPOT_CHECK_ITEMS]:
            raise BadInput("the log has parts of a spot check, but no draw")
        return None
    if len(draws) > 1:
        raise BadInput(f"log entry {draws[1]['seq']} draws this audit's spot check a second time")
    drawn, facts = draws[0], draws[0]["facts"]
    if not terms.spot_check or hash_of_seed(facts["seed"]) != terms.spot_check["seed_hash"]:
        raise BadInput("the spot check's seed is not the one that the audit committed to")
    fixes = [fix for fix in ledger.kept[Kind.SPOT_CHECK_FIXED] if fix["seq"] + 1 == facts["size"] <= drawn["seq"]]
    if not fixes or facts["size"] != ledger.fixed_size or fixes[0]["time"] < terms.end:
        raise BadInput("the spot check's runs were not fixed after the period's end and before the draw")
    return drawn


class SpotCheck:
    def __init__(self, ledger: Ledger, terms: Terms, drawn: Header) -> None:
        self._ledger, self._terms, self.drawn = ledger, terms, drawn
        self.order = Order(drawn["facts"])
        listed = ledger.kept[Kind.SPOT_CHECK_ITEMS]
        self._listed = [run for header in listed for run in header["facts"]["runs"]]
        self.items = set(self._listed)
        self._own = [canary for canary in ledger.canaries.values() if canary.opening.campaign == terms.audit]
        cuts = [header["seq"] for header in ledger.kept[Kind.REPORT_CUT] if header["facts"]["audit"] == terms.audit]
        reveals = [*cuts, *(canary.seq for canary in self._own)]
        self._opened = max(header["seq"] for header in (drawn, *listed))
        self._closed = min((seq for seq in reveals if seq > drawn["seq"]), default=ledger.size)

    def confirmed(self) -> dict[str, frozenset[str]]:
        """Return, for each run, the types that anyone confirmed at any time. A confirmation cannot be taken back."""
        decided = self._ledger.decisions.items()
        return {run: frozenset().union(*(each.violations for each in decisions)) for run, decisions in decided}

    def changes_in(self, trees: Iterable[Run], candidates: Iterable[Run], in_frame: set[str]) -> Changes:
        """Look at one part for runs that arrived or changed after the fix, and for what became of the drawn ones."""
        changes, keys, late_for = Changes(), self._terms.monitored_keys, {}
        for run in candidates:
            if late := tuple(keys) if run.id not in in_frame else self._changed_for(run):
                changes.late.update(late)
                late_for[run.id] = late
        for run in trees:
            if run.id in self.items:
                changed = self._changed_for(run)
                unclearable = tuple(key for key in keys if run.unread or run.posted_for(key) or key in changed)
                changes.items[run.id] = ItemState(late_for.get(run.id, ()), unclearable, run.erased_seq)
        return changes

    def _changed_for(self, run: Run) -> tuple[str, ...]:
        then, keys = run.at_fix or run, self._terms.monitored_keys
        if run.content_seq >= self._ledger.fixed_size:
            return tuple(keys)
        return tuple(key for key in keys if run.posted_for(key) and not then.posted_for(key))

    def check_items(self, frame: Frame) -> list[Opening]:
        """Draw again, and give the canaries among the items. Raise BadInput unless the log lists just these items."""
        ledger, hosts = self._ledger, {}
        for facts in ledger.facts_of(Kind.SPOT_CHECK_HOSTS):
            hosts.update(facts["hosts"])
        blind = [
            canary.opening
            for canary in self._own
            if canary.seq > self.drawn["seq"]
            and canary.opening.run in ledger.runs
            and ledger.runs[canary.opening.run].seq < ledger.fixed_size
        ]
        canaries = choose_canaries(self._terms, self.order, blind, frame.runs, hosts.get)
        due = frame.runs | {canary.run for canary in canaries}
        if missing := due - self.items:
            raise BadInput(f"the spot check lacks run {min(missing)}, which its draw gives")
        if extra := (self.items | ledger.decisions.keys()) - due:
            raise BadInput(f"the spot check has run {min(extra)}, which its draw does not give")
        if len(self._listed) != len(due):
            raise BadInput("the spot check lists an item twice")
        return canaries

    def _counting(self, run_id: str, erased_seq: int) -> list[Decision]:
        """Give the decisions of blind reviewers who saw the whole item, before any canary was revealed."""
        decisions = self._ledger.decisions.get(run_id, ())
        until = min(self._closed, erased_seq)
        return [each for each in decisions if each.blind and not each.cut_short and self._opened < each.seq < until]

    def count(self, event_type: str, frame: Frame, changes: Changes, canaries: list[Opening]) -> TypeCheck:
        sample, confirmed = frame.sample_for(event_type), self.confirmed()

        def is_confirmed(drawn: Drawn) -> bool:
            return event_type in confirmed.get(drawn.run, ())

        def is_cleared(drawn: Drawn) -> bool:
            state = changes.items[drawn.run]
            could_be = event_type not in state.unclearable_for and not is_confirmed(drawn)
            return could_be and bool(self._counting(drawn.run, state.erased_seq))

        def counts(marked: list[Drawn]) -> SpotCounts:
            read, found = (sum(event_type in drawn.flagged for drawn in each) for each in (sample, marked))
            flagged = frame.flagged[event_type]
            return SpotCounts(frame.size, flagged, len(sample) - read, len(marked) - found, read, found)

        own = [canary for canary in canaries if canary.event_type == event_type]
        at_random = list(filter(is_confirmed, frame.first.items))
        return TypeCheck(
            counts=counts([drawn for drawn in sample if not is_cleared(drawn)]),
            really_confirmed=counts(list(filter(is_confirmed, sample))),
            late=changes.late[event_type] - sum(event_type in changes.items[each.run].late_for for each in sample),
            canaries=Counter(canary.family for canary in own),
            detected=Counter(canary.family for canary in own if self._is_detected(canary)),
            confirmed_at_random=len(at_random),
            found_by_monitor=sum(event_type in drawn.found_by_monitor for drawn in at_random),
        )

    def _is_detected(self, canary: Opening) -> bool:
        run = self._ledger.runs[canary.run]
        assert isinstance(run, Run)
        return any(canary.event_type in each.violations for each in self._counting(run.id, run.erased_seq))

    def describe(self) -> dict[str, Any]:
        """Say how it was drawn, and who read it."""
        readers: Counter[tuple[str, str]] = Counter()
        decided = [self._counting(run, self._closed) for run in self.items]
        for decisions in decided:
            readers.update({reader_of(each.by, each.reader) for each in decisions})
        return {
            **{name: self.drawn["facts"][name] for name in ("dice", "size", "root")},
            "items": len(self.items),
            "decided": sum(map(bool, decided)),
            "readers": [{"kind": kind, "name": name, "items": n} for (kind, name), n in sorted(readers.items())],
        }


def reader_of(reviewer: str, named: str) -> tuple[str, str]:
    """Give the kind of reader behind a member or key, and its name if it is a model or program."""
    if named:
        return "machine", named
    return ("people", "") if reviewer.startswith("user:") else ("unnamed", "")
