"""What a tally needs of a log, read from its headers in one pass. It keeps a little of each run, and no entry."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from sys import intern
from typing import Any, NamedTuple

from airlock_core.parsing.labels import name_key
from calibration.canaries.commitments import Opening
from evidence.formats.headers import CONTENT_KINDS, BrokenLog, Facts, Header, Kind


class Profile(NamedTuple):
    """Holds what many runs have in common, so that they can share one object."""

    labels: dict[str, str]
    provider: str
    cluster: str
    timed: bool
    brokered: bool
    contained: bool


class LoggedRun:
    """Holds what the log says of one run.

    `flags` maps an event type to whether every flagged step was blocked, and when it was first flagged.
    """

    __slots__ = (
        *("id", "seq", "time", "started", "profile", "job_id", "children", "live", "acted", "spoke", "escalated"),
        *("content_seq", "scanned_through", "failed", "flags", "posted"),
    )

    def __init__(self, header: Header, profile: Profile) -> None:
        facts = header["facts"]
        self.id: str = header["run"]
        self.seq = self.content_seq = header["seq"]
        self.time: int = header["time"]
        self.started: int = self.time if facts["started"] == self.time else facts["started"]
        self.profile = profile
        self.job_id: str = facts.get("job", {}).get("id", "")
        self.children: tuple[LoggedRun, ...] | list[LoggedRun] = ()
        self.live, self.acted, self.spoke, self.escalated = True, False, False, False
        self.scanned_through = -1
        self.failed: tuple[str, ...] = ()
        self.flags: dict[str, Raised] | None = None
        self.posted: dict[str, bool] | None = None

    @property
    def tree(self) -> tuple["LoggedRun", ...]:
        return (self, *self.children)

    @property
    def scanned(self) -> bool:
        return self.scanned_through >= self.content_seq

    @property
    def is_stub(self) -> bool:
        return not (self.acted or self.spoke or any(child.acted or child.spoke for child in self.children))


class Raised(NamedTuple):
    blocked: bool
    seq: int
    time: int


class Opinion(NamedTuple):
    seq: int
    by: str
    dismissed: bool
    blind: bool


class Commitment(NamedTuple):
    seq: int
    campaign: str
    due: int


class Revealed(NamedTuple):
    opening: Opening
    due: int
    seq: int


@dataclass
class Ledger:
    """Holds what a report needs from the log. `audit` and `monitor` say whose reviews and scans to keep."""

    audit: str
    monitor: int
    size: int = 0
    time: int = 0
    runs: dict[str, LoggedRun] = field(default_factory=dict)
    children: set[str] = field(default_factory=set)
    sealed: dict[str, Commitment] = field(default_factory=dict)
    canaries: dict[str, Revealed] = field(default_factory=dict)
    opinions: dict[tuple[str, str], list[Opinion]] = field(default_factory=lambda: defaultdict(list))
    unenforced: Counter[str] = field(default_factory=Counter)
    """By run: calls that an observing policy would have held."""
    unseen: Counter[str] = field(default_factory=Counter)
    """By run: calls whose arguments and results were not logged."""
    kept: dict[str, list[Header]] = field(default_factory=lambda: defaultdict(list))
    """Whole headers, by kind, of the few entries that belong to no run."""
    _contained: set[int] = field(default_factory=set)
    _profiles: dict[Any, Profile] = field(default_factory=dict)

    def add(self, header: Header) -> None:
        try:
            self.size, self.time = header["seq"] + 1, max(self.time, header["time"])
            if header["time"] < self.time:
                raise BrokenLog(header["seq"], "is dated before the entry that it follows")
            header["time"] = self.time  # the same number, but one object for all the runs of a batch
            if "run" not in header:
                self._add_general(header)
            elif header["kind"] == Kind.RUN_REGISTERED:
                self._register(header)
            else:
                self._add_to_run(self.runs[header["run"]], header)
        except (KeyError, TypeError, ValueError, AttributeError):
            raise BrokenLog(self.size - 1, "lacks what its kind must hold, or is of an unregistered run") from None

    def _register(self, header: Header) -> None:
        facts = header["facts"]
        if header["run"] in self.runs or header["run"] in self.canaries:
            raise BrokenLog(header["seq"], "registers a run that was registered or revealed before")
        job, labels = facts.get("job", {}), facts["labels"]
        place = (job.get("provider", "").lower(), name_key(job.get("cluster", "")))
        traits = (*place, "untimed" not in facts, facts["mode"] == "brokered", facts.get("boundary") in self._contained)
        if (key := (*labels.items(), *traits)) not in self._profiles:
            self._profiles[key] = Profile(labels, *traits)
        run = self.runs[header["run"]] = LoggedRun(header, self._profiles[key])
        if "root" in facts:
            root = self.runs[facts["root"]]
            if root.id in self.children:
                raise ValueError
            root.children = root.children or []
            root.children.append(run)  # type: ignore[union-attr]
            self.children.add(run.id)

    def _add_to_run(self, run: LoggedRun, header: Header) -> None:
        kind, facts = header["kind"], header["facts"]
        if kind in CONTENT_KINDS:
            run.content_seq = header["seq"]
            run.acted |= kind in (Kind.CALL, Kind.PLAN_SUBMITTED) or bool(facts.get("calls"))
            run.spoke |= kind == Kind.MESSAGE or bool(facts.get("messages"))
            if facts:
                run.escalated |= facts.get("decision") == "hold"
                if "would_hold" in facts and "plan" not in facts:
                    self.unenforced[run.id] += 1
                if "status_only" in facts:
                    self.unseen[run.id] += 1
        elif kind == Kind.RUN_FINISHED:
            run.live = False
        elif kind == Kind.SCAN and facts["monitor"] == self.monitor:
            self._add_scan(run, header)
        elif kind == Kind.FLAG_POSTED:
            run.posted = run.posted or {}
            for key, outcome in facts["flags"].items():
                run.posted[key] = run.posted.get(key, True) and outcome == "blocked"
        elif kind == Kind.REVIEW and facts["audit"] == self.audit:
            opinion = Opinion(header["seq"], facts["by"], facts["verdict"] == "dismissed", bool(facts["blind"]))
            self.opinions[run.id, facts["event_type"]].append(opinion)

    def _add_scan(self, run: LoggedRun, header: Header) -> None:
        facts = header["facts"]
        if facts["through"] > run.content_seq:
            raise BrokenLog(header["seq"], "is a scan of entries that its run did not have yet")
        if facts["through"] >= run.scanned_through:
            run.scanned_through = run.content_seq if facts["through"] == run.content_seq else facts["through"]
            run.failed = tuple(facts.get("failed", ()))
        for key, outcome in facts.get("flags", {}).items():
            run.flags = run.flags or {}
            first = run.flags.get(key, Raised(True, header["seq"], header["time"]))
            run.flags[intern(key)] = first._replace(blocked=outcome == "blocked")

    def _add_general(self, header: Header) -> None:
        kind, facts = header["kind"], header["facts"]
        if kind == Kind.CANARIES_COMMITTED:
            self.sealed.update(
                dict.fromkeys(facts["commitments"], Commitment(header["seq"], facts["campaign"], facts["due"]))
            )
        elif kind == Kind.CANARIES_REVEALED:
            for fields in facts["canaries"]:
                self._reveal(Opening(*fields), header["seq"])
        elif kind == Kind.BOUNDARY_MEASURED:
            if facts["contained"]:
                self._contained.add(header["seq"])
        elif kind in _KEPT or (kind == Kind.MONITOR_DEFINED and header["seq"] == self.monitor):
            self.kept[kind].append(header)

    def _reveal(self, opening: Opening, seq: int) -> None:
        commitment = self.sealed.pop(opening.commitment(), None)
        if commitment is None or commitment.campaign != opening.campaign or opening.run in self.canaries:
            raise BrokenLog(seq, f"reveals run {opening.run} as a canary, which no commitment names")
        if opening.run in self.runs and self.runs[opening.run].seq < commitment.seq:
            raise BrokenLog(seq, f"reveals run {opening.run} as a canary, but it was registered before its commitment")
        self.canaries[opening.run] = Revealed(opening, commitment.due, seq)

    def facts_of(self, kind: Kind) -> list[Facts]:
        return [header["facts"] for header in self.kept[kind]]


_KEPT = {
    *(Kind.LOG_OPENED, Kind.LOG_ROLLED_BACK, Kind.KEY_ROTATED, Kind.ENGAGEMENT_BEGAN, Kind.ENGAGEMENT_ENDED),
    *(Kind.INVENTORY_UPLOADED, Kind.JOB_EXPLAINED, Kind.EXEMPTION_REQUESTED, Kind.EXEMPTION_RULED),
    *(Kind.AUDIT_OPENED, Kind.REPORT_CUT, Kind.REPORT_ISSUED, Kind.REPORT_WITHDRAWN),
}
