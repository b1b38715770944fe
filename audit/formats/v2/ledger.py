"""What format 2 keeps in memory of a log: the few entries that belong to no run, opinions, and the canaries' runs."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from audit.formats.v1 import ledger as v1
from audit.formats.v1.ledger import Opinion
from audit.formats.v2.runs import Run
from calibration.canaries.commitments import Opening
from evidence.formats.headers import BrokenLog, Header, Kind

OPINIONS = frozenset({Kind.REVIEW.value, Kind.SPOT_CHECK_DECIDED.value})
MALFORMED = "lacks what its kind must hold, or is of an unregistered run"

_OF_SPOT_CHECKS = {Kind.SPOT_CHECK_FIXED, Kind.SPOT_CHECK_DRAWN, Kind.SPOT_CHECK_ITEMS, Kind.SPOT_CHECK_HOSTS}


class Decision(NamedTuple):
    """Records one reviewer's reading of one item of a spot check."""

    seq: int
    by: str
    blind: bool
    violations: frozenset[str]
    reader: str
    """It names the model or program that read the item, if the reviewer said so."""
    cut_short: bool


@dataclass
class Ledger(v1.Ledger):
    fixed_size: int = 0
    """The audit's spot check was drawn from the log's first so many entries. With no draw it is 0."""
    decisions: dict[str, list[Decision]] = field(default_factory=lambda: defaultdict(list))
    flag_readers: set[tuple[str, str]] = field(default_factory=set)
    """Each is a reviewer of the audit's flags, and the model or program that read for it."""
    runs_since_last_report: int = 0
    _committed_at: dict[str, int] = field(default_factory=dict)

    def add(self, header: Header) -> None:
        """Take in an entry that is of no run, or is a reviewer's opinion. `sorting/` folds all the others."""
        if "run" not in header:
            return super().add(header)
        try:
            return self._add_opinion(header)
        except (KeyError, TypeError, ValueError, AttributeError):
            raise BrokenLog(header["seq"], MALFORMED) from None

    def _add_opinion(self, header: Header) -> None:
        facts, seq, run = header["facts"], header["seq"], header["run"]
        if facts["audit"] != self.audit:
            return
        if header["kind"] == Kind.REVIEW:
            opinion = Opinion(seq, facts["by"], facts["verdict"] == "dismissed", bool(facts["blind"]))
            self.opinions[run, facts["event_type"]].append(opinion)
            self.flag_readers.add((facts["by"], facts.get("reader", "")))
        else:
            found, reader = frozenset(facts["violations"]), facts.get("reader", "")
            self.decisions[run].append(
                Decision(seq, facts["by"], bool(facts["blind"]), found, reader, "cut_short" in facts)
            )

    def _add_general(self, header: Header) -> None:
        if header["kind"] == Kind.EXEMPTION_WITHDRAWN:
            requests, withdrawn = self.kept[Kind.EXEMPTION_REQUESTED], header["facts"]["exemption"]
            requests[:] = [request for request in requests if request["facts"]["exemption"] != withdrawn]
        elif header["kind"] not in _OF_SPOT_CHECKS:
            super()._add_general(header)
        elif header["facts"]["audit"] == self.audit:
            self.kept[header["kind"]].append(header)

    def _reveal(self, opening: Opening, seq: int) -> None:
        if commitment := self.sealed.get(opening.commitment()):
            self._committed_at[opening.run] = commitment.seq
        super()._reveal(opening, seq)

    def add_canary_runs(self, runs: Iterable[Run]) -> None:
        """Keep revealed canaries' runs, each of which must lie between its commitment and its reveal."""
        for run in runs:
            if run.seq > (revealed_at := self.canaries[run.id].seq):
                raise BrokenLog(run.seq, "registers a run that was registered or revealed before")
            if run.seq < self._committed_at[run.id]:
                raise BrokenLog(
                    revealed_at, f"reveals run {run.id} as a canary, but it was registered before its commitment"
                )
            self.runs[run.id] = run

    @property
    def contained(self) -> set[int]:
        """Give the entries that measured a sandbox and found it contained."""
        return self._contained

    @property
    def last_report_size(self) -> int:
        sizes = [facts["size"] for facts in self.facts_of(Kind.REPORT_ISSUED) if facts["audit"] == self.audit]
        return sizes[-1] if sizes else 0
