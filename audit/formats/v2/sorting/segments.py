"""Reads one stretch of a log, knowing nothing of the others."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from airlock_core.parsing.labels import name_key
from audit.formats.v1.ledger import Profile
from audit.formats.v2.ledger import MALFORMED, OPINIONS, Ledger
from audit.formats.v2.runs import Run
from audit.formats.v2.sorting.stages import Piece, bucket_of
from evidence.formats.headers import BrokenLog, Facts, Header, Kind

_REGISTERED, _JOINED = Kind.RUN_REGISTERED.value, Kind.TRANSCRIPT_JOINED.value


class Summary(NamedTuple):
    first: Header
    last: Header
    general: list[Header]
    """These are the few entries that the ledger itself takes: those of no run, and reviewers' opinions."""
    has_children: bool


def read_segment(headers: Iterable[Header], ledger: Ledger, buckets: int) -> Iterator[Piece]:
    """Give the runs that begin here, and the `later` entries of those that began before, both by their run's id."""
    runs: dict[str, Run] = {}
    profiles: dict[Any, Profile] = {}
    later: dict[int, list[Header]] = defaultdict(list)
    general: list[Header] = []
    first = last = None
    for header in headers:
        try:
            if last is not None and header["time"] < last["time"]:
                raise BrokenLog(header["seq"], "is dated before the entry that it follows")
            first, last = first or header, header
            if "run" not in header:
                general.append(header)
                continue
            kind, run = header["kind"], runs.get(header["run"])
            if kind == _REGISTERED:
                if run:
                    raise BrokenLog(header["seq"], "registers a run that was registered or revealed before")
                runs[header["run"]] = Run(header, _profile_of(header["facts"], profiles))
            elif run:
                follow(run, header, ledger)
            else:
                later[bucket_of(header["run"], buckets)].append(_without_hashes(header))
            if kind in OPINIONS:
                general.append(header)
        except (KeyError, TypeError, ValueError, AttributeError):
            raise BrokenLog(header["seq"], MALFORMED) from None
    begun: dict[tuple[str, int], list[tuple[Any, ...]]] = defaultdict(list)
    for run in runs.values():
        begun["children" if run.root else "roots", bucket_of(run.id, buckets)].append(run.packed())
    yield from (Piece(topic, bucket, packed) for (topic, bucket), packed in begun.items())
    yield from (Piece("later", bucket, entries) for bucket, entries in later.items())
    if first and last:
        yield Piece("segment", 0, Summary(first, last, general, any(topic == "children" for topic, _ in begun)))


def _without_hashes(header: Header) -> Header:
    header["prev"] = header["payload"] = ""
    return header


def _profile_of(facts: Facts, known: dict[Any, Profile]) -> Profile:
    """Return a run's profile from its facts.

    Whether its sandbox was contained is known only from another entry, so that is filled in when the run is folded.
    """
    job, labels = facts.get("job", {}), facts["labels"]
    traits = (job.get("provider", ""), job.get("cluster", ""), "untimed" not in facts, facts["mode"] == "brokered")
    if (profile := known.get(key := (*labels.items(), *traits))) is None:
        provider, cluster, timed, brokered = traits
        profile = known[key] = Profile(labels, provider.lower(), name_key(cluster), timed, brokered, contained=False)
    return profile


def follow(run: Run, header: Header, ledger: Ledger) -> None:
    if run.seq < ledger.fixed_size <= header["seq"]:
        run.remember_for_fix()
    run.follow(header, ledger.monitor)
    if header["kind"] == _JOINED and not run.profile.brokered:
        _add_late_names(run, header["facts"])


def _add_late_names(run: Run, facts: Facts) -> None:
    """Give a reported run the job and the labels that it lacked, from a span that came late.

    Those that it already has never change.
    """
    if "labels" in facts:
        run.profile = run.profile._replace(labels=facts["labels"] | run.profile.labels)
    if "job" in facts and not run.job_id:
        job = facts["job"]
        run.job_id = job["id"]
        run.profile = run.profile._replace(provider=job["provider"].lower(), cluster=name_key(job.get("cluster", "")))
