"""An entry's header: RFC 8785 canonical JSON of integers and strings. It is the chain's link and the tree's leaf."""

from collections.abc import Sequence
from contextlib import suppress
from enum import StrEnum
from hashlib import sha256
from itertools import count, repeat
from operator import itemgetter
from typing import Any, NotRequired, TypedDict

import orjson
import rfc8785

from airlock_core.errors import AirlockError, TooLarge
from evidence.formats.merkle import Frontier, leaf_hash

FORMAT_VERSION = 1
MAX_HEADER_BYTES = 4 << 20
SALT_SIZE = 16
NO_PREVIOUS = bytes(32)

Facts = dict[str, Any]
_linking_fields = itemgetter("v", "seq", "prev")


class Kind(StrEnum):
    LOG_OPENED = "log.opened"
    LOG_ROLLED_BACK = "log.rolled-back"
    KEY_ROTATED = "key.rotated"
    RETENTION_SET = "retention.set"
    ORGANISATION_ADMITTED = "organisation.admitted"
    CREDENTIAL_CHANGED = "credential.changed"
    ENGAGEMENT_BEGAN = "engagement.began"
    ENGAGEMENT_ENDED = "engagement.ended"
    TAXONOMY_PUBLISHED = "taxonomy.published"

    SERVER_CHANGED = "server.changed"
    MODEL_PROVIDER_CHANGED = "model-provider.changed"
    TOOL_CHANGED = "tool.changed"
    TOOLS_TAGGED = "tools.tagged"
    POLICY_PUBLISHED = "policy.published"
    LIMITS_SET = "limits.set"
    BOUNDARY_MEASURED = "boundary.measured"
    TOOL_VETTED = "tool.vetted"

    RUN_REGISTERED = "run.registered"
    STEPS = "steps"
    MESSAGE = "message"
    CALL = "call"
    HOLD_DECIDED = "hold.decided"
    RESULT = "result"
    MODEL_REQUEST = "model.request"
    MODEL_ANSWER = "model.answer"
    MODEL_QUERY = "model.query"
    PLAN_SUBMITTED = "plan.submitted"
    PLAN_DECIDED = "plan.decided"
    PLAN_ENDED = "plan.ended"
    TRANSCRIPT_JOINED = "transcript.joined"
    RUN_FINISHED = "run.finished"
    RUN_NOTED = "run.noted"
    RUN_ERASED = "run.erased"

    MONITOR_DEFINED = "monitor.defined"
    SCAN = "scan"
    FLAG_POSTED = "flag.posted"
    REVIEW = "review"
    CANARIES_COMMITTED = "canaries.committed"
    CANARIES_REVEALED = "canaries.revealed"

    INVENTORY_UPLOADED = "inventory.uploaded"
    JOB_EXPLAINED = "job.explained"
    EXEMPTION_REQUESTED = "exemption.requested"
    EXEMPTION_RULED = "exemption.ruled"
    EXEMPTION_WITHDRAWN = "exemption.withdrawn"
    AUDIT_OPENED = "audit.opened"
    SPOT_CHECK_FIXED = "spot-check.fixed"
    SPOT_CHECK_DRAWN = "spot-check.drawn"
    SPOT_CHECK_ITEMS = "spot-check.items"
    SPOT_CHECK_DECIDED = "spot-check.decided"
    SPOT_CHECK_HOSTS = "spot-check.hosts"
    REPORT_CUT = "report.cut"
    REPORT_ISSUED = "report.issued"
    REPORT_WITHDRAWN = "report.withdrawn"


CONTENT_KINDS = frozenset(
    {Kind.RUN_REGISTERED, Kind.MESSAGE, Kind.CALL, Kind.HOLD_DECIDED, Kind.RESULT, Kind.TRANSCRIPT_JOINED}
    | {Kind.STEPS, Kind.PLAN_SUBMITTED, Kind.PLAN_DECIDED, Kind.MODEL_REQUEST, Kind.MODEL_ANSWER}
)
"""The entries that a run's transcript is read from. A scan holds only if none of these came after what it read."""


class Header(TypedDict):
    v: int
    seq: int
    time: int
    kind: str
    prev: str
    facts: Facts
    run: NotRequired[str]
    payload: NotRequired[str]


class BrokenLog(AirlockError):
    code = "broken-log"

    def __init__(self, seq: int, fault: str) -> None:
        super().__init__(f"log entry {seq} {fault}")
        self.seq = seq


def canonical(value: Any) -> bytes:
    """Serialise a value as canonical JSON.

    orjson agrees with RFC 8785 on integers and strings, except in how it orders keys beyond ASCII.
    """
    quick = orjson.dumps(value, option=orjson.OPT_SORT_KEYS | orjson.OPT_STRICT_INTEGER)
    return quick if quick.isascii() else rfc8785.dumps(value)


def encode(header: Header) -> bytes:
    _check_plain(header["facts"])
    leaf = canonical(header)
    if len(leaf) > MAX_HEADER_BYTES:
        raise TooLarge(f"A log entry's header may be at most {MAX_HEADER_BYTES >> 20} MiB.")
    return leaf


def _check_plain(container: Any) -> None:
    for value in container.values() if isinstance(container, dict) else container:
        if isinstance(value, str) or type(value) is int:
            continue
        if not isinstance(value, dict | list | tuple):
            raise TypeError(f"a header holds integers and strings, not {type(value).__name__}")
        _check_plain(value)


def payload_hash(salted: bytes) -> str:
    """Hash the salt followed by the payload. Without the salt, a short payload could be guessed from its header."""
    return sha256(salted).hexdigest()


class Chain:
    """Follows a log from its first entry, checking each link and building the tree, in constant memory."""

    def __init__(self, tree: Frontier | None = None, last_hash: bytes = NO_PREVIOUS) -> None:
        """Start at the first entry or, given a tree and the hash of its last leaf, go on from there."""
        self.tree = tree or Frontier()
        self.completed = b""
        """The subtree hashes that the latest entry completed."""
        self._previous = last_hash.hex()

    def is_at(self, other: "Chain") -> bool:
        return (self.tree.size, self.tree.peaks, self._previous) == (other.tree.size, other.tree.peaks, other._previous)

    def extend(self, leaves: Sequence[bytes], completed: list[bytes] | None = None) -> list[Header]:
        """Do as `add` does for each leaf, but quicker. An empty `completed` is filled with each leaf's own."""
        digests = [sha256(b"\x00" + leaf).digest() for leaf in leaves]
        links, numbers = [self._previous, *map(bytes.hex, digests)], count(self.tree.size)
        with suppress(ValueError, KeyError, TypeError):
            headers = list(map(orjson.loads, leaves))
            if list(map(_linking_fields, headers)) == list(zip(repeat(FORMAT_VERSION), numbers, links[:-1])):
                if completed is not None:
                    completed += digests
                self.tree.extend(digests, completed)
                self._previous = links[-1]
                return headers
        return [self.add(leaf) for leaf in leaves]  # This names the first fault.

    def add(self, leaf: bytes) -> Header:
        seq = self.tree.size
        try:
            header = orjson.loads(leaf)
            version, stated, previous = header["v"], header["seq"], header["prev"]
        except (ValueError, KeyError, TypeError):
            raise BrokenLog(seq, "is not a header") from None
        if version != FORMAT_VERSION:
            raise BrokenLog(seq, f"has the format version {version!r}, which this release does not know")
        if stated != seq:
            raise BrokenLog(seq, f"is missing: entry {stated!r} stands in its place")
        if previous != self._previous:
            raise BrokenLog(max(seq - 1, 0), f"or the link to it was changed: entry {seq} names another hash")
        digest = leaf_hash(leaf)
        self._previous = digest.hex()
        self.completed = self.tree.add(digest)
        return header
