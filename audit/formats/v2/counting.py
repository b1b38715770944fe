"""Counting one part of an audit's runs and jobs. The parts need nothing of each other, and their counts add up."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace

from airlock_core.parsing.labels import name_key
from audit.formats.terms import Terms
from audit.formats.v1.coverage import Coverage
from audit.formats.v1.opinions import Opinions
from audit.formats.v1.reconcile import accepted_exemptions, leaving_out
from audit.formats.v2.draw import Frame, Order, frame_of
from audit.formats.v2.jobs import Listing
from audit.formats.v2.ledger import Ledger
from audit.formats.v2.reconcile import Placement, Setting, reconcile
from audit.formats.v2.sorting.parts import Part
from audit.formats.v2.spot_check import Changes, SpotCheck
from audit.formats.v2.sums import Summed
from audit.formats.v2.tally import Rules, Tally, tally
from evidence.formats.headers import Kind


@dataclass
class Counted(Summed):
    tallies: dict[str, Tally]
    """There is one as `planned`, and if the audit has a scope or an exemption, one `unexempted`."""
    frames: dict[str, Frame] = field(default_factory=dict)
    """There is one `fixed`, if a spot check was drawn."""
    changes: Changes = field(default_factory=Changes)


class Counting:
    """Holds what all parts are counted by, which comes from the log's few entries that belong to no run."""

    def __init__(
        self,
        ledger: Ledger,
        terms: Terms,
        *,
        review_seed: str = "",
        foreign: Collection[str] = (),
        spot_check: SpotCheck | None = None,
    ) -> None:
        self._ledger, self._spot_check = ledger, spot_check
        explanations = ledger.facts_of(Kind.JOB_EXPLAINED)
        self.setting = Setting(
            terms=terms,
            coverage=Coverage.of(ledger, terms.start, terms.end),
            now=ledger.time,
            left_out=leaving_out(ledger, terms),
            foreign=foreign,
            explained={(each["provider"], name_key(each.get("cluster", "")), each["job"]) for each in explanations},
        )
        self._leaves_jobs_out = bool(terms.scope or accepted_exemptions(ledger, terms.auditor))
        unmonitored = {key for monitor in ledger.facts_of(Kind.MONITOR_DEFINED) for key in monitor["unmonitored"]}
        confirmed = spot_check.confirmed() if spot_check else {}
        self.rules = Rules(terms, unmonitored, Opinions(ledger), review_seed, confirmed)

    def place(self, part: Part) -> Placement:
        return reconcile(part.trees, _current(part, self._ledger.size), self.setting)

    def place_as_fixed(self, part: Part) -> Placement:
        """Place the runs as they stood when the spot check fixed them, against the uploads that stood then."""
        size = self._ledger.fixed_size
        trees = [tree.at_fix or tree for tree in part.trees if tree.seq < size]
        return reconcile(trees, _current(part, size), self.setting)

    def frame(self, part: Part, order: Order) -> Frame:
        return frame_of(self.place_as_fixed(part).candidates(), order, self.rules)

    def count(self, part: Part) -> Counted:
        placed = self.place(part)
        counted = Counted({"planned": tally(placed, self.rules)})
        if self._leaves_jobs_out:
            with_every_job = replace(self.setting, left_out=lambda job: None)
            unexempted = reconcile(part.trees, _current(part, self._ledger.size), with_every_job)
            counted.tallies["unexempted"] = tally(unexempted, self.rules)
        if self._spot_check:
            fixed = list(self.place_as_fixed(part).candidates())
            counted.frames["fixed"] = frame_of(fixed, self._spot_check.order, self.rules)
            counted.changes = self._spot_check.changes_in(part.trees, placed.candidates(), {run.id for run in fixed})
        return counted


def _current(part: Part, size: int) -> Iterator[Listing]:
    return (listing for listing in part.listings if listing.upload.is_current(size))
