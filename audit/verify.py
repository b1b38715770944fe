"""Checking a bundle, with no database and no network. `_verify` does these steps, in this order.

1. The archive is a plain bundle, and each member is the one that the service signed.
2. The log's headers form one chain, and the tree over them is the one in the checkpoint.
3. The key that signed is the log's, and follows from one that the reader trusts.
4. Each witness cosigned this very log.
5. Each inventory is the one that the log names, and its provider's signature holds.
6. The report, counted again by the rules of its own format, comes out the same, in numbers and in words.
7. Each auditor's countersignature is on this report.
8. What the reader insists on is there: witnesses, providers' and auditors' signatures, an earlier bundle's log.
"""

import json
import math
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from airlock_core.errors import AirlockError, BadInput
from audit.formats.table import format_named
from audit.formats.v1.ledger import Ledger
from audit.inventories.jobs import Job
from audit.inventories.slices import Slice, read_jobs, statement
from audit.reports import bundles
from audit.reports.bundles import Bundle, NotABundle
from audit.reports.cosignatures import describe_witness
from audit.reports.envelopes import OPINION_PREDICATE, REPORT_PREDICATE, Statement, open_statement
from evidence.formats.checkpoints import TreeHead, open_checkpoint, successor_of
from evidence.formats.headers import Chain, Facts, Header, Kind
from evidence.formats.notes import Note, VerifierKey, b64

_MAX_DIFFERENCES = 20
AFTER_WITNESSING = (
    Kind.SPOT_CHECK_FIXED,
    Kind.CANARIES_REVEALED,
    Kind.SPOT_CHECK_HOSTS,
    Kind.REPORT_CUT,
    Kind.REPORT_ISSUED,
)
"""A report writes these itself. They only open commitments, so a witness need not have seen them."""
_WITNESSED_LATER = frozenset(map(str, AFTER_WITNESSING))
_OF_THE_DRAW = frozenset(map(str, (Kind.SPOT_CHECK_FIXED, Kind.SPOT_CHECK_DRAWN)))


@dataclass(frozen=True)
class Demands:
    log_keys: Sequence[VerifierKey]
    witnesses: Sequence[VerifierKey] = ()
    providers: Sequence[VerifierKey] = ()
    auditors: Sequence[VerifierKey] = ()
    previous: Path | None = None


@dataclass
class Outcome:
    problems: list[str] = field(default_factory=list)
    report: dict[str, Any] | None = None
    opinions: list[Statement] = field(default_factory=list)
    ledger: Ledger | None = None

    @property
    def ok(self) -> bool:
        return not self.problems and self.report is not None


def verify_bundle(path: Path, demands: Demands) -> Outcome:
    """Verify a bundle and return the outcome. It raises only if the file is not a bundle at all."""
    outcome = Outcome()
    try:
        _verify(Bundle(path), demands, outcome)
    except NotABundle:
        raise
    except AirlockError as error:
        outcome.problems.append(error.detail)
    except (KeyError, IndexError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError) as error:
        outcome.problems.append(
            f"the bundle lacks something that it must hold, or has it in another form ({error!r:.100})"
        )
    return outcome


def _verify(bundle: Bundle, demands: Demands, outcome: Outcome) -> None:
    # 1. Each member is the one that was signed.
    signed = open_statement(bundle.read(bundles.ENVELOPE), None, REPORT_PREDICATE, bundles.ENVELOPE)
    outcome.problems += _member_problems(bundle, signed)
    read_log = format_named(signed.predicate["format"])

    # 2. The headers form the checkpoint's tree.
    head = open_checkpoint(bundle.read(bundles.CHECKPOINT).decode(), [signed.signer])
    earlier = _checkpoint_in(demands.previous) if demands.previous else None
    checked = _CheckedLog(bundle, head, earlier[0].size if earlier else 0)
    ledger, build_report = read_log(signed.predicate, head.size, headers := checked.headers())
    deque(headers, maxlen=0)  # The root is checked once the headers have run out.

    # 3. The signer is the log's latest key, and the reader trusts one of the log's keys.
    keys = _keys_of(ledger)
    if signed.signer != keys[-1] or not set(keys) & set(demands.log_keys):
        raise BadInput(
            f"the bundle is signed by {signed.signer}, which is not the given key and does not follow from it"
        )
    if outcome.problems:
        return

    # 4. The witnesses cosigned this log.
    witnesses = [describe_witness(cosigned, head) for cosigned in json.loads(bundle.read(bundles.WITNESSES))]

    # 5. Each inventory is checked against its entry as the count asks for its jobs.
    checked_jobs = partial(_jobs_in, bundle, ledger)

    # 6. Counting again gives the same report.
    recounted = build_report(head, checked_jobs, witnesses)
    stated = json.loads(bundle.read(bundles.REPORT), object_pairs_hook=_without_repeats)
    outcome.problems += islice(_differences(stated, json.loads(json.dumps(recounted)), "report"), _MAX_DIFFERENCES)
    outcome.report, outcome.ledger = recounted, ledger

    # 7. The countersignatures are on this report.
    outcome.opinions = [_opinion(bundle, name, signed) for name in sorted(bundle.names) if name.startswith("opinions/")]

    # 8. The reader's own demands are met.
    outcome.problems += _unmet(demands, outcome, recounted, checked.must_be_witnessed)
    if earlier:
        outcome.problems += _break_with(*earlier, head, checked.earlier_root, keys)


def _member_problems(bundle: Bundle, signed: Statement) -> Iterator[str]:
    for name in sorted(bundle.names | signed.subjects.keys()):
        if name not in signed.subjects:
            if name != bundles.ENVELOPE and not name.startswith("opinions/"):
                yield f"{name} is not covered by the signature"
        elif bundle.digest(name) != signed.subjects[name]:
            yield f"{name} was changed: it is not the file that was signed"


@dataclass
class _CheckedLog:
    bundle: Bundle
    head: TreeHead
    earlier_size: int
    must_be_witnessed: int = 0
    """A witness must have seen so many entries."""
    earlier_root: bytes | None = None

    def headers(self) -> Iterator[Header]:
        chain, fixed_roots = Chain(), dict[int, str]()
        for leaf in self.bundle.lines(bundles.LOG):
            header = chain.add(leaf)
            kind, size = header["kind"], chain.tree.size
            if kind not in _WITNESSED_LATER:
                self.must_be_witnessed = size
            if kind in _OF_THE_DRAW:
                fixed_roots[size] = b64(chain.tree.root())
                if (
                    kind == Kind.SPOT_CHECK_DRAWN
                    and fixed_roots.get(header["facts"]["size"]) != header["facts"]["root"]
                ):
                    raise BadInput(f"log entry {header['seq']} draws a spot check from another root than the log's")
            if size == self.earlier_size:
                self.earlier_root = chain.tree.root()
            yield header
        if chain.tree.size != self.head.size:
            raise BadInput(f"the log has {chain.tree.size:,} entries, but its checkpoint signs {self.head.size:,}")
        if chain.tree.root() != self.head.root:
            raise BadInput("the log's entries do not give the root that its checkpoint signs")


def _keys_of(ledger: Ledger) -> list[VerifierKey]:
    (opened,) = ledger.facts_of(Kind.LOG_OPENED)
    keys = [VerifierKey.parse(opened["key"])]
    for header in ledger.kept[Kind.KEY_ROTATED]:
        if not (successor := successor_of(keys[-1], header["facts"]["note"])):
            raise BadInput(f"log entry {header['seq']} rotates the key, but the outgoing key did not sign it")
        keys.append(successor)
    return keys


def _jobs_in(bundle: Bundle, ledger: Ledger, upload: Facts) -> Iterator[Job]:
    name, lab = bundles.inventory_member(upload["upload"]), ledger.facts_of(Kind.LOG_OPENED)[0]["name"]
    if bundle.digest(name) != upload["sha256"]:
        raise BadInput(f"{name} is not the inventory that the log names")
    heading = next(Slice(upload["provider"], lab, upload["start"], upload["end"], upload["accounts"], []).lines())
    if next(bundle.lines(name), b"") + b"\n" != heading:
        raise BadInput(f"{name} is for another lab, provider or window than its log entry says")
    if "signature" in upload or "key" in upload:
        note = Note.parse(upload["signature"])
        if note.text != statement(upload["sha256"]) or not note.signer_among([VerifierKey.parse(upload["key"])]):
            raise BadInput(f"the provider's signature on {name} does not hold")
    return read_jobs(bundle.lines(name))


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) != len(pairs):
        raise BadInput(f"{bundles.REPORT} gives one field twice")
    return found


def _differences(stated: Any, recounted: Any, place: str) -> Iterator[str]:
    """Yield the differences between what is stated and what was recounted.

    Floats may differ in their last digits between machines.
    """
    if isinstance(stated, dict) and isinstance(recounted, dict):
        for key in [*recounted, *(key for key in stated if key not in recounted)]:
            yield from _differences(stated.get(key, "nothing"), recounted.get(key, "nothing"), f"{place}.{key}")
    elif isinstance(stated, list) and isinstance(recounted, list) and len(stated) == len(recounted):
        for index, item in enumerate(stated):
            yield from _differences(item, recounted[index], f"{place}[{index}]")
    elif isinstance(stated, float) and isinstance(recounted, float):
        if not math.isclose(stated, recounted, rel_tol=1e-7, abs_tol=1e-15):
            yield f"{place} is {stated!r}, but the recount gives {recounted!r}"
    elif stated != recounted:
        yield f"{place} is {stated!r:.300}, but the recount gives {recounted!r:.300}"


def _opinion(bundle: Bundle, name: str, signed: Statement) -> Statement:
    opinion = open_statement(bundle.read(name), None, OPINION_PREDICATE, name)
    if opinion.subjects != {bundles.REPORT: signed.subjects[bundles.REPORT]}:
        raise BadInput(f"{name} is an opinion on another report")
    return opinion


def _unmet(demands: Demands, outcome: Outcome, report: dict[str, Any], must_be_witnessed: int) -> Iterator[str]:
    seen = {witness["key"]: witness["entries"] for witness in report["checks"]["witnesses"]}
    for key in demands.witnesses:
        if key.as_witness not in seen:
            yield f"the witness {key.name} has not cosigned this log"
        elif seen[key.as_witness] < must_be_witnessed:
            yield (
                f"the witness {key.name} saw only {seen[key.as_witness]:,} of the {must_be_witnessed:,} entries that "
                "were counted; let it follow the log, and ask for a new version"
            )
    if demands.providers:
        signers = {upload["upload"]: upload["signed_by"] for upload in report["pinned"]["inventories"]}
        given = {str(key): key.name for key in demands.providers}
        yield from (
            f"inventory {upload} is not signed by a given provider key"
            for upload, key in signers.items()
            if key not in given
        )
        yield from (f"no inventory is signed by {name}" for key, name in given.items() if key not in signers.values())
    for key in demands.auditors:
        if key not in [opinion.signer for opinion in outcome.opinions]:
            yield f"the auditor {key.name} has not countersigned this report"


def _checkpoint_in(previous: Path) -> tuple[TreeHead, Note]:
    note = Note.parse(Bundle(previous).read(bundles.CHECKPOINT).decode())
    return TreeHead.of(note), note


def _break_with(
    earlier: TreeHead, note: Note, head: TreeHead, root_then: bytes | None, keys: list[VerifierKey]
) -> Iterator[str]:
    if earlier.origin != head.origin or not note.signer_among(keys):
        yield "the previous bundle's checkpoint is not signed by a key of this log"
    elif earlier.size > head.size:
        yield f"this log has {head.size:,} entries, fewer than the previous bundle's {earlier.size:,}"
    elif root_then != earlier.root:
        yield f"this log does not extend the previous bundle's: one of its first {earlier.size:,} entries was rewritten"
