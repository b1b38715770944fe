"""Completes the runs of one bucket with their later entries, and makes each root and its children one tree."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

from audit.formats.v2.ledger import MALFORMED, Ledger
from audit.formats.v2.runs import Outline, Run, as_tree
from audit.formats.v2.sorting.segments import follow
from audit.formats.v2.sorting.stages import Piece, Stages, bucket_of
from evidence.formats.headers import BrokenLog, Header

Packed = tuple[Any, ...]


class Noted(NamedTuple):
    """Holds what the ledger needs to know of one bucket's runs."""

    canaries: list[Packed]
    since_last_report: int


@dataclass(frozen=True)
class Folding:
    stages: Stages
    ledger: Ledger
    buckets: int

    def _all(self, topic: str, bucket: int) -> Iterator[Any]:
        return chain.from_iterable(self.stages.read(topic, bucket))

    def _later(self, bucket: int) -> dict[str, list[Header]]:
        later = defaultdict(list)
        for header in self._all("later", bucket):
            later[header["run"]].append(header)
        return later

    def _completed(self, packed: Packed, later: Iterable[Header]) -> Run:
        run = Run.unpacked(packed)
        if run.boundary in self.ledger.contained and run.boundary < run.seq:
            for each in filter(None, (run, run.at_fix)):
                each.profile = each.profile._replace(contained=True)
        for header in later:
            try:
                if header["seq"] < run.seq:
                    raise ValueError
                follow(run, header, self.ledger)
            except (KeyError, TypeError, ValueError, AttributeError):
                raise BrokenLog(header["seq"], MALFORMED) from None
        return run

    def children(self, bucket: int) -> Iterator[Piece]:
        """Hand each child to the bucket of its root."""
        later, by_root = self._later(bucket), defaultdict(list)
        for packed in self._all("children", bucket):
            child = self._completed(packed, later.get(Outline.of(packed).id, ()))
            by_root[bucket_of(child.root, self.buckets)].append(child.packed())
        return (Piece("whole children", bucket, children) for bucket, children in by_root.items())

    def roots(self, bucket: int, part_of: Callable[[list[str]], list[int]], hidden: Collection[str]) -> Iterator[Piece]:
        """Hand each of the lab's own trees to a part. One that names no job goes by its content, beside its copies."""
        ledger, later = self.ledger, self._later(bucket)
        registered = self._registered(bucket, later)
        children: dict[str, list[Run]] = defaultdict(list)
        for child in sorted(map(Run.unpacked, self._all("whole children", bucket)), key=lambda child: child.seq):
            root = registered[child.root][0] if child.root in registered else None
            if root is None or root.root or root.seq > child.seq:
                raise BrokenLog(child.seq, "registers a run under one that is no root")
            children[child.root].append(child)

        canaries, trees, keys, recent, since = [], [], [], 0, ledger.last_report_size
        for outline, packed in registered.values():
            if outline.id in ledger.canaries:
                canaries.append(self._completed(packed, later.get(outline.id, ())).packed())
                continue
            recent += outline.seq >= since
            if outline.root or outline.id in hidden:
                continue
            if outline.id in later or outline.id in children or outline.boundary is not None:
                root_run = self._completed(packed, later.get(outline.id, ()))
                outline = Outline.of(packed := as_tree(root_run, children[outline.id], ledger.fixed_size).packed())
            trees.append(packed)
            keys.append(outline.job_id or outline.content or outline.id)
        by_part = defaultdict(list)
        for part, packed in zip(part_of(keys), trees, strict=True):
            by_part[part].append(packed)
        yield from (Piece("trees", part, some) for part, some in by_part.items())
        yield Piece("noted", 0, Noted(canaries, recent))

    def _registered(self, bucket: int, later: dict[str, list[Header]]) -> dict[str, tuple[Outline, Packed]]:
        registered: dict[str, tuple[Outline, Packed]] = {}
        for packed in chain(self._all("roots", bucket), self._all("children", bucket)):
            outline = Outline.of(packed)
            if outline.id in registered:
                seq = max(outline.seq, registered[outline.id][0].seq)
                raise BrokenLog(seq, "registers a run that was registered or revealed before")
            registered[outline.id] = outline, packed
        if unregistered := later.keys() - registered.keys():
            raise BrokenLog(min(later[run][0]["seq"] for run in unregistered), MALFORMED)
        return registered
