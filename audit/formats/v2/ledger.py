"""What format 2 needs of a log, read from its headers in one pass. It keeps a little of each run, and no entry."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from airlock_core.parsing.labels import name_key
from audit.formats.v1 import ledger as v1
from audit.formats.v1.ledger import LoggedRun, Opinion, Profile
from audit.formats.v2.runs import Run, as_tree
from evidence.formats.headers import BrokenLog, Facts, Header, Kind

_OF_SPOT_CHECKS = {Kind.SPOT_CHECK_FIXED, Kind.SPOT_CHECK_DRAWN, Kind.SPOT_CHECK_ITEMS, Kind.SPOT_CHECK_HOSTS}


class Decision(NamedTuple):
    """One reviewer's reading of one item of a spot check."""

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
    _children_of: dict[str, list[Run]] = field(default_factory=lambda: defaultdict(list))

    def _register(self, header: Header) -> None:
        if header["run"] in self.runs or header["run"] in self.canaries:
            raise BrokenLog(header["seq"], "registers a run that was registered or revealed before")
        run = self.runs[header["run"]] = Run(header, self._profile_of(header))
        if run.root:
            if run.root not in self.runs or run.root in self.children:
                raise BrokenLog(header["seq"], "registers a run under one that is no root")
            self._children_of[run.root].append(run)
            self.children.add(run.id)

    def _profile_of(self, header: Header) -> Profile:
        facts = header["facts"]
        job, labels = facts.get("job", {}), facts["labels"]
        place = (job.get("provider", "").lower(), name_key(job.get("cluster", "")))
        traits = (*place, "untimed" not in facts, facts["mode"] == "brokered", facts.get("boundary") in self._contained)
        key = (*labels.items(), *traits)
        return self._profiles.get(key) or self._profiles.setdefault(key, Profile(labels, *traits))

    def _add_to_run(self, run: LoggedRun, header: Header) -> None:
        assert isinstance(run, Run)
        kind, facts, seq = header["kind"], header["facts"], header["seq"]
        if kind == Kind.REVIEW:
            if facts["audit"] == self.audit:
                opinion = Opinion(seq, facts["by"], facts["verdict"] == "dismissed", bool(facts["blind"]))
                self.opinions[run.id, facts["event_type"]].append(opinion)
                self.flag_readers.add((facts["by"], facts.get("reader", "")))
        elif kind == Kind.SPOT_CHECK_DECIDED:
            if facts["audit"] == self.audit:
                found, reader = frozenset(facts["violations"]), facts.get("reader", "")
                decision = Decision(seq, facts["by"], bool(facts["blind"]), found, reader, "cut_short" in facts)
                self.decisions[run.id].append(decision)
        else:
            if run.seq < self.fixed_size <= seq:
                run.remember_for_fix()
            run.follow(header, self.monitor)
            if kind == Kind.TRANSCRIPT_JOINED and not run.profile.brokered and facts.keys() & {"job", "labels"}:
                _add_late_names(run, facts)

    def _add_general(self, header: Header) -> None:
        if header["kind"] == Kind.EXEMPTION_WITHDRAWN:
            requests, withdrawn = self.kept[Kind.EXEMPTION_REQUESTED], header["facts"]["exemption"]
            requests[:] = [request for request in requests if request["facts"]["exemption"] != withdrawn]
        elif header["kind"] not in _OF_SPOT_CHECKS:
            super()._add_general(header)
        elif header["facts"]["audit"] == self.audit:
            self.kept[header["kind"]].append(header)

    def root_of(self, run_id: str) -> str:
        run = self.runs[run_id]
        assert isinstance(run, Run)
        return run.root or run.id

    def trees(self, hidden: Collection[str] = ()) -> Iterator[Run]:
        """Yield each of the lab's own trees. `hidden` names canaries that the log has not revealed yet."""
        for run in self.runs.values():
            assert isinstance(run, Run)
            if not run.root and run.id not in self.canaries and run.id not in hidden:
                yield as_tree(run, self._children_of.get(run.id, []), self.fixed_size)


def _add_late_names(run: Run, facts: Facts) -> None:
    """A span that came late gives a reported run the job and the labels that it lacked, and changes none."""
    run.profile = run.profile._replace(labels=facts.get("labels", {}) | run.profile.labels)
    if "job" in facts and not run.job_id:
        job = facts["job"]
        run.job_id = job["id"]
        run.profile = run.profile._replace(provider=job["provider"].lower(), cluster=name_key(job.get("cluster", "")))
