"""Runs the stages, and gives the parts: all the trees and jobs that could match each other are in the same one."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from operator import attrgetter, itemgetter

from audit.formats.terms import Terms
from audit.formats.v1.document import JobsOf
from audit.formats.v2.jobs import Listing, uploads_to_read
from audit.formats.v2.ledger import Ledger
from audit.formats.v2.runs import Run
from audit.formats.v2.sorting.folding import Folding
from audit.formats.v2.sorting.listings import Names, by_part
from audit.formats.v2.sorting.segments import read_segment
from audit.formats.v2.sorting.stages import OneAfterAnother, Piece, Stages
from audit.inventories.jobs import Job
from evidence.formats.headers import BrokenLog, Header

ENTRIES_A_SEGMENT = 1 << 17
_MOST_PARTS = 100_000

HeadersBetween = Callable[[int, int], Iterable[Header]]


@dataclass
class Part:
    trees: list[Run]
    """They are in the order of the log."""
    listings: list[Listing]
    """They are in the order of their uploads."""


class SortedLog:
    """Holds a log that has been read into `ledger`, and whose runs wait on disk to be set beside their jobs."""

    def __init__(
        self,
        ledger: Ledger,
        size: int,
        headers_between: HeadersBetween,
        stages: Stages | None = None,
        entries_a_segment: int | None = None,
    ) -> None:
        """Read the log in segments.

        The length of a segment sets the number of parts, and changes nothing in what is counted from them.
        """
        self.ledger, self.stages = ledger, stages or OneAfterAnother()
        self._length = length = entries_a_segment or ENTRIES_A_SEGMENT
        self._buckets = max(1, -(-size // length))

        def read(number: int) -> Iterator[Piece]:
            headers = headers_between(number * length, min(size, (number + 1) * length))
            return read_segment(headers, ledger, self._buckets)

        self.stages.run("reading the log", self._buckets, read)
        self._has_children = False
        for segment in self.stages.read("segment"):
            if segment.first["time"] < ledger.time:
                raise BrokenLog(segment.first["seq"], "is dated before the entry that it follows")
            for header in segment.general:
                ledger.add(header)
            ledger.time, self._has_children = segment.last["time"], self._has_children or segment.has_children
        ledger.size = size

    def with_jobs(self, terms: Terms, jobs_of: JobsOf, hidden: Collection[str] = ()) -> "Parts":
        """Do the other stages, once. `hidden` names canaries that the log has not revealed yet."""
        stages, ledger = self.stages, self.ledger
        uploads = uploads_to_read(ledger, terms, ledger.fixed_size)
        listed = sum(facts["jobs"] for _, facts in uploads)
        count = max(self._buckets, min(_MOST_PARTS, 4 * listed // self._length))
        folding, by_id = Folding(stages, ledger, self._buckets), Names(count)

        def read_jobs(number: int) -> Iterator[Piece]:
            rows = ((number, place, tuple(job)) for place, job in enumerate(jobs_of(uploads[number][1])))
            return by_part("jobs", rows, by_id)

        stages.run("reading the inventories", len(uploads), read_jobs)
        names, topic = Names(count, stages.read("aliases of jobs") if count > 1 else ()), "jobs"
        if names.has_aliases:
            topic = "grouped jobs"
            stages.run(
                "grouping jobs", count, lambda n: by_part(topic, chain.from_iterable(stages.read("jobs", n)), names)
            )
        if self._has_children:
            stages.run("folding child runs", self._buckets, folding.children)
        stages.run("folding runs", self._buckets, lambda bucket: folding.roots(bucket, names.parts_of, hidden))
        for noted in stages.read("noted"):
            ledger.add_canary_runs(map(Run.unpacked, noted.canaries))
            ledger.runs_since_last_report += noted.since_last_report

        def part(number: int) -> Part:
            trees = map(Run.unpacked, chain.from_iterable(stages.read("trees", number)))
            rows = sorted(chain.from_iterable(stages.read(topic, number)), key=itemgetter(0, 1))
            listings = [Listing(uploads[upload][0], Job._make(fields)) for upload, _, fields in rows]
            return Part(sorted(trees, key=attrgetter("seq")), listings)

        return Parts(count, part)


@dataclass(frozen=True)
class Parts:
    count: int
    load: Callable[[int], Part]

    def __iter__(self) -> Iterator[Part]:
        return map(self.load, range(self.count))
