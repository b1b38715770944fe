"""What the tally keeps of one run, and of a tree of runs, which counts as one."""

import copy
from collections.abc import Iterator
from sys import intern
from typing import Any, NamedTuple

from audit.formats.v1.ledger import LoggedRun, Profile, Raised
from evidence.formats.headers import CONTENT_KINDS, BrokenLog, Header, Kind

NEVER = 1 << 62


class Run(LoggedRun):
    """Describes a run as its headers show it. `as_tree` gives the same record for a root together with its children."""

    __slots__ = (
        *("at_fix", "boundary", "child_count", "child_labels", "content", "erased_seq", "last_active", "other_flags"),
        *("first_hand", "root", "unenforced", "unread", "unseen"),
    )

    def __init__(self, header: Header, profile: Profile) -> None:
        super().__init__(header, profile)
        self.root: str = header["facts"].get("root", "")
        self.boundary: Any = header["facts"].get("boundary")
        self.last_active = self.started
        """It is known to have acted as late as this."""
        self.content = ""
        """Copies of one transcript have the same fingerprint here."""
        self.other_flags: frozenset[str] = frozenset()
        """Monitors other than the audit's flagged it for these types."""
        self.unread = "unread" in header["facts"]
        self.first_hand = False
        """Its conversation with its model passed the gateway."""
        self.erased_seq = NEVER
        self.unenforced = self.unseen = self.child_count = 0
        self.child_labels: tuple[dict[str, str], ...] = ()
        self.at_fix: Run | None = None
        """If it has had entries since the spot check fixed the runs, this is how it stood then."""

    def follow(self, header: Header, monitor: int) -> None:
        """Take in one of its entries. `monitor` is the entry that defines the audit's monitor."""
        kind, facts = header["kind"], header["facts"]
        if kind in CONTENT_KINDS:
            self._follow_content(header)
        elif kind == Kind.RUN_FINISHED:
            self.live = False
        elif kind == Kind.SCAN and facts["monitor"] == monitor:
            self._follow_scan(header)
        elif kind == Kind.SCAN and "flags" in facts:
            self.other_flags |= facts["flags"].keys()
        elif kind == Kind.FLAG_POSTED:
            blocked = {key: outcome == "blocked" for key, outcome in facts["flags"].items()}
            self.posted = _all_blocked(self.posted, blocked)
        elif kind == Kind.RUN_ERASED:
            self.erased_seq = min(self.erased_seq, header["seq"])

    def _follow_content(self, header: Header) -> None:
        kind, facts = header["kind"], header["facts"]
        self.content_seq = header["seq"]
        self.first_hand |= kind == Kind.MODEL_REQUEST
        self.spoke |= kind == Kind.MESSAGE or bool(facts.get("messages"))
        is_call = kind in (Kind.CALL, Kind.PLAN_SUBMITTED) or bool(facts.get("calls"))
        # A call that the broker's own rules refused, such as one of a tool that was never granted, shows no work.
        never_reached_the_policy = kind == Kind.CALL and facts.get("decision") == "deny" and "policy" not in facts
        self.acted |= is_call and not never_reached_the_policy
        # An import's entries bear the time of the import. Only those that continue it tell of later work.
        if (is_call or kind == Kind.MODEL_ANSWER) and (self.profile.brokered or not self.live):
            self.last_active = max(self.last_active, header["time"])
        if facts:
            self.unread |= "unread" in facts
            self.escalated |= facts.get("decision") == "hold"
            self.unenforced += "would_hold" in facts and "plan" not in facts
            self.unseen += "status_only" in facts

    def _follow_scan(self, header: Header) -> None:
        facts = header["facts"]
        if facts["through"] > self.content_seq:
            raise BrokenLog(header["seq"], "is a scan of entries that its run did not have yet")
        if facts["through"] >= self.scanned_through:
            self.scanned_through, self.content = facts["through"], facts.get("content", "")
            self.failed = tuple(facts.get("failed", ()))
        for key, outcome in facts.get("flags", {}).items():
            flags = self.flags or {}
            first = flags.get(key, Raised(True, header["seq"], header["time"]))
            self.flags = {**flags, intern(key): first._replace(blocked=outcome == "blocked")}

    def packed(self) -> tuple[Any, ...]:
        """Give its fields as a tuple, which is several times quicker to put aside than the object."""
        return (
            self.id, self.seq, self.root, self.job_id, self.content, self.boundary,
            self.time, self.started, self.profile, self.children, self.live, self.acted,
            self.spoke, self.escalated, self.content_seq, self.scanned_through, self.failed, self.flags,
            self.posted, self.at_fix, self.child_count, self.child_labels, self.erased_seq, self.last_active,
            self.other_flags, self.first_hand, self.unenforced, self.unread, self.unseen,
        )  # fmt: skip

    @classmethod
    def unpacked(cls, packed: tuple[Any, ...]) -> "Run":
        run = cls.__new__(cls)
        (
            run.id, run.seq, run.root, run.job_id, run.content, run.boundary,
            run.time, run.started, run.profile, run.children, run.live, run.acted,
            run.spoke, run.escalated, run.content_seq, run.scanned_through, run.failed, run.flags,
            run.posted, run.at_fix, run.child_count, run.child_labels, run.erased_seq, run.last_active,
            run.other_flags, run.first_hand, run.unenforced, run.unread, run.unseen,
        ) = packed  # fmt: skip
        return run

    def remember_for_fix(self) -> None:
        """Keep how it stands now. A shallow copy will do, as no method changes a field's value in place."""
        self.at_fix = self.at_fix or copy.copy(self)

    def flagged_for(self, event_type: str) -> bool:
        return bool(self.flags and event_type in self.flags)

    def posted_for(self, event_type: str) -> bool:
        return bool(self.posted and event_type in self.posted)

    def unscanned_for(self, event_type: str) -> bool:
        return not self.scanned or event_type in self.failed


class Outline(NamedTuple):
    """Holds the first fields of a packed run, which are enough to say where it goes."""

    id: str
    seq: int
    root: str
    job_id: str
    content: str
    boundary: Any

    @classmethod
    def of(cls, packed: tuple[Any, ...]) -> "Outline":
        return cls._make(packed[: len(cls._fields)])


def _all_blocked(earlier: dict[str, bool] | None, later: dict[str, bool] | None) -> dict[str, bool] | None:
    if not earlier or not later:
        return earlier or later
    return {key: earlier.get(key, True) and later.get(key, True) for key in {**earlier, **later}}


def as_tree(root: Run, children: list[Run], fixed_size: int) -> Run:
    """Fold a root's children into it, both as they stand and as they stood when the runs were fixed."""
    if not children:
        return root
    tree = _folded(root, children)
    if root.seq < fixed_size:
        tree.at_fix = _folded(root.at_fix or root, list(_as_they_stood(children, fixed_size)))
    return tree


def _as_they_stood(runs: list[Run], fixed_size: int) -> Iterator[Run]:
    return (run.at_fix or run for run in runs if run.seq < fixed_size)


def _folded(root: Run, children: list[Run]) -> Run:
    tree, members = copy.copy(root), [root, *children]
    tree.child_count = len(children)
    tree.child_labels = tuple({id(child.profile): child.profile.labels for child in children}.values())
    tree.content_seq = max(member.content_seq for member in members)
    tree.scanned_through = tree.content_seq if all(member.scanned for member in members) else -1
    tree.content = " ".join(sorted(member.content for member in members)).strip()
    tree.failed = tuple(sorted({key for member in members for key in member.failed}))
    tree.last_active = max(member.last_active for member in members)
    tree.erased_seq = min(member.erased_seq for member in members)
    tree.profile = root.profile._replace(contained=all(member.profile.contained for member in members))
    for child in children:
        tree.live |= child.live
        tree.acted |= child.acted
        tree.spoke |= child.spoke
        tree.first_hand |= child.first_hand
        tree.escalated |= child.escalated
        tree.unread |= child.unread
        tree.unenforced += child.unenforced
        tree.unseen += child.unseen
        tree.other_flags |= child.other_flags
        tree.posted = _all_blocked(tree.posted, child.posted)
        for key, raised in (child.flags or {}).items():
            first = (tree.flags or {}).get(key, raised)
            tree.flags = {**(tree.flags or {}), key: first._replace(blocked=first.blocked and raised.blocked)}
    return tree
