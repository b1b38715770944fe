"""Which of a lab's jobs an exemption covers, by the inventories and the log as they stand."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from airlock_core import clock
from airlock_core.parsing.labels import name_key
from audit.finding.indexing import catch_up, rows_under
from audit.finding.terms import Subject
from audit.formats.terms import DEFAULT_CLOCK_ALLOWANCE
from audit.inventories.jobs import Job
from audit.inventories.uploads import jobs_in
from audit.models import Exemption, StoredSlice
from evidence.models import Run

_HOUR = 60 * clock.MINUTE


@dataclass(frozen=True)
class CoveredJob:
    job: Job
    hours: float | None
    """It is None if the inventory gives no start. A job with no end is counted to the end of its upload's window."""
    has_runs: bool
    """Such a job did run an agent, so no exemption leaves it out."""


def names_of(job: Job) -> set[str]:
    return {job.id, f"{job.cluster}/{job.id}"}


def fits(exemption: Exemption, job: Job) -> bool:
    if exemption.jobs:
        return not names_of(job).isdisjoint(exemption.jobs)
    return all(name_key(getattr(job, name)) in map(name_key, values) for name, values in exemption.rule.items())


def listed_jobs(slices: Iterable[StoredSlice]) -> Iterator[tuple[Job, int]]:
    """Yield each job with the end of its upload's window. Give the uploads newest first, and a repeat is left out."""
    seen = set()
    for piece in slices:
        for job in jobs_in(piece):
            if (identity := (job.cluster, job.id, job.start)) not in seen:
                seen.add(identity)
                yield job, piece.upload.end


def covered_jobs(exemption: Exemption) -> list[CoveredJob]:
    slices = exemption.log.slices.filter(superseded=False, upload__provider__slug=exemption.provider)
    listed = listed_jobs(slices.select_related("upload", "rows").order_by("-seq"))
    catch_up(exemption.log_id)
    covered = []
    for job, window_end in listed:
        if fits(exemption, job):
            hours = None if job.start is None else max(0, (job.end or window_end) - job.start) / _HOUR
            covered.append(CoveredJob(job, hours, _has_runs(exemption, job)))
    return covered


def _has_runs(exemption: Exemption, job: Job) -> bool:
    """Tell whether any logged run belongs to this job.

    Ids are used again, so a run is of this job only if it started while the job ran.
    """
    during = {}
    if job.start is not None:
        during["started__gte"] = job.start - DEFAULT_CLOCK_ALLOWANCE
    if job.end is not None:
        during["started__lte"] = job.end + DEFAULT_CLOCK_ALLOWANCE
    for name in (job.id, *job.aliases):
        positions = rows_under(exemption.log_id, Subject.RUN, ("job", name)).filter(**during).values("position")
        for named in (
            Run.objects.filter(log=exemption.log_id, seq__in=positions).values_list("job", flat=True).iterator()
        ):
            is_this_provider = named.get("provider", "").lower() in ("", exemption.provider)
            if is_this_provider and (
                not job.cluster or name_key(named.get("cluster", "")) in ("", name_key(job.cluster))
            ):
                return True
    return False


def totals_of(covered: Sequence[CoveredJob]) -> dict[str, float]:
    exempt = [each for each in covered if not each.has_runs]
    return {
        "jobs": len(exempt),
        "hours": round(sum(each.hours or 0 for each in exempt), 2),
        "untimed_jobs": sum(each.hours is None for each in exempt),
        "jobs_with_runs": len(covered) - len(exempt),
    }
