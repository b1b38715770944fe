"""A campaign: planning its canaries, committing to them on the log, and revealing them. `seeding.py` seeds them."""

import secrets
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from django.db.models import Q, QuerySet

from airlock_core.errors import BadInput, TooLarge
from airlock_core.models import new_id
from airlock_core.operations.task_queue import enqueue
from calibration.canaries.commitments import DECOYS, Opening, built_in_family
from calibration.canaries.own_sets import distinct_specimens, picked_from_flags
from calibration.families.generate import capacity
from calibration.models import Campaign, CampaignKind, Canary, CanarySet
from evidence.formats.headers import Kind
from evidence.log.appending import Appender
from evidence.models import Run
from taxonomy.event_types.definitions import EventType
from taxonomy.models import Monitor

DEFAULT_CANARIES = 30
"""A standing campaign has so many a family in each round, unless it asks for another number."""
DECOYS_A_TYPE = 10
MAX_CANARIES = 50_000
LIVE_BATCHES = 10
_USUAL_CAMPAIGN = 3600
_FEWEST_A_FAMILY, _MOST_A_FAMILY = 100, 300
_PER_ENTRY = 1000

_random = secrets.SystemRandom()


@dataclass(frozen=True)
class PlannedFamily:
    event_type: str
    name: str
    count: int
    canary_set: CanarySet | None = None
    specimens: Sequence[int] | None = None
    """Its canaries are drawn from these of the set's specimens. By default they are drawn from all."""


def built_in_families(event_type: EventType, count: int) -> list[PlannedFamily]:
    """Plan the canaries of an event type's built-in families.

    A type's families come together or not at all, so that nobody can leave out the hard one.
    """
    for family in event_type.families:
        if count > (held := capacity(event_type, family)):
            raise BadInput(
                f"The family {family} of {event_type.key} holds {held} distinct techniques, and repeats count once, "
                f"so {count} cannot be seeded.",
                code="too-few-canaries",
            )
    return _planned(event_type, dict.fromkeys(event_type.families, count))


def usual_families(event_types: Sequence[EventType]) -> list[PlannedFamily]:
    """Give each built-in family 100 to 300 canaries, the more the fewer families there are, or else all that it holds.

    They cost only processor time, and too few would loosen the bound more than the monitor's misses do.
    """
    share = _USUAL_CAMPAIGN // max(1, sum(len(kind.families) for kind in event_types))
    count = max(_FEWEST_A_FAMILY, min(_MOST_A_FAMILY, share))
    counts = [(kind, {name: min(count, capacity(kind, name)) for name in kind.families}) for kind in event_types]
    return [family for kind, each in counts for family in _planned(kind, each)]


def _planned(event_type: EventType, counts: Mapping[str, int]) -> list[PlannedFamily]:
    families = [PlannedFamily(event_type.key, built_in_family(name), count) for name, count in counts.items()]
    if families and event_type.decoys:
        families.append(PlannedFamily(event_type.key, DECOYS, min(DECOYS_A_TYPE, *counts.values())))
    return families


def set_as_family(
    canary_set: CanarySet, count: int | None, log_id: int | None = None, trained_on: Collection[str] = ()
) -> PlannedFamily:
    """Plan `count` canaries from a set, or the whole of it, for the lab that has this log.

    Runs whose fingerprints are in `trained_on` taught one of the monitor's detectors, so they are left out.
    """
    if canary_set.kept_from_id not in (None, log_id):
        raise BadInput(f"The set {canary_set.name} holds another lab's runs, so it serves only that lab's audits.")
    specimens = distinct_specimens(canary_set)
    distinct = {specimen for content, specimen in specimens.items() if content not in trained_on}
    taught = len(specimens) - len(distinct)
    count = canary_set.size - taught if count is None else count
    if taught and not 0 < count <= len(distinct):
        raise BadInput(
            f"A detector of this audit was trained on {taught} of the {len(specimens)} runs of the set "
            f"{canary_set.name}. Those cannot measure it, which leaves {len(distinct)} to seed.",
            code="canaries-from-training",
        )
    if count > len(distinct):
        raise BadInput(
            f"The set {canary_set.name} holds {len(distinct)} distinct runs, and copies count once, "
            f"so {count} cannot be seeded.",
            code="too-few-canaries",
        )
    picked = picked_from_flags(canary_set, log_id) if log_id else set()
    if count > len(distinct - picked):
        raise BadInput(
            f"Of the {len(distinct)} runs of the set {canary_set.name}, {len(picked)} are this lab's own flagged runs. "
            f"The monitor has found those already, so they cannot measure it, and {count} cannot be seeded. "
            "Use violations from elsewhere, or keep those that a spot check drew at random.",
            code="canaries-from-own-flags",
        )
    return PlannedFamily(canary_set.event_type, canary_set.name, count, canary_set, sorted(distinct - picked))


def require_within_limit(families: Sequence[PlannedFamily]) -> None:
    if sum(family.count for family in families) > MAX_CANARIES:
        raise TooLarge(f"A campaign may have at most {MAX_CANARIES:,} canaries.")


def kind_for(end: int, now: int) -> CampaignKind:
    return CampaignKind.LIVE if end > now else CampaignKind.RETROSPECTIVE


def start_campaign(
    log: Appender,
    campaign_id: str,
    *,
    kind: CampaignKind,
    monitor: Monitor,
    start: int,
    end: int,
    labels: Mapping[str, str],
    families: Sequence[PlannedFamily],
) -> Campaign:
    require_within_limit(families)
    campaign = Campaign.objects.create(
        id=campaign_id,
        log_id=log.log_id,
        monitor=monitor,
        kind=kind,
        start=start,
        end=end,
        labels=labels,
        seed=secrets.token_hex(),
    )
    first, last = (log.time, log.time) if kind == CampaignKind.RETROSPECTIVE else (max(start, log.time), end)
    canaries = []
    for family in families:
        for number, specimen in enumerate(_random.sample(_pool_of(family), family.count)):
            named = {"event_type": family.event_type, "family": family.name, "number": number, "specimen_id": specimen}
            canaries.append(
                Canary(id=new_id(), campaign=campaign, salt=secrets.token_hex(16), **named, **_timing(first, last))
            )
    Canary.objects.bulk_create(canaries, batch_size=500)
    batches = defaultdict(list)
    for canary in canaries:
        batches[canary.due].append(opening_of(canary).commitment())
    for due, commitments in sorted(batches.items()):
        commitments.sort()
        for at in range(0, len(commitments), _PER_ENTRY):
            log.append(
                Kind.CANARIES_COMMITTED,
                {"campaign": campaign_id, "due": due, "commitments": commitments[at : at + _PER_ENTRY]},
            )
    enqueue("calibration.tasks.seed_campaign", campaign_id)
    return campaign


def _pool_of(family: PlannedFamily) -> Sequence[int | None]:
    if family.canary_set is None:
        return [None] * family.count
    return list(distinct_specimens(family.canary_set).values()) if family.specimens is None else family.specimens


def _timing(first: int, last: int) -> dict[str, int]:
    """Pick a random moment, and the end of the batch that it falls in."""
    if last <= first:
        return {"seed_at": first, "due": first}
    offset, span = _random.randrange(last - first), last - first
    batch = offset * LIVE_BATCHES // span + 1
    return {"seed_at": first + offset, "due": first + -(-span * batch // LIVE_BATCHES)}


def opening_of(canary: Canary) -> Opening:
    return Opening(canary.id, canary.campaign_id, canary.event_type, canary.family, canary.salt)


def reveal(log: Appender, canaries: QuerySet[Canary]) -> None:
    """Reveal canaries on the log. One that is revealed before it ran is never seeded, and counts as missed."""
    hidden = canaries.filter(revealed=False)
    openings = [list(opening_of(canary)) for canary in hidden.order_by("pk")]
    for at in range(0, len(openings), _PER_ENTRY):
        log.append(Kind.CANARIES_REVEALED, {"canaries": openings[at : at + _PER_ENTRY]})
    hidden.update(revealed=True, seed_at=None)


def owed_to_report(log: Appender, campaign_id: str, start: int, end: int, listed: Iterable[str]) -> QuerySet[Canary]:
    """Return the campaign's due batches, and any other canary that a report on this period would take for a run.

    That is one that started in the period, or that has one of the `listed` jobs, where it would fill a run's place.
    """
    due = Q(campaign_id=campaign_id, due__lte=log.time)
    canaries = Canary.objects.filter(campaign__log_id=log.log_id, revealed=False)
    others = Run.objects.filter(pk__in=canaries.exclude(due).values("pk"))
    in_period = Q(started__gte=start, started__lt=end)
    named = {job["id"] for job in others.exclude(in_period).values_list("job", flat=True) if job}
    jobs = named.intersection(listed) if named else ()
    with_job = [run for run, job in others.values_list("pk", "job") if job.get("id") in jobs] if jobs else []
    return canaries.filter(due | Q(pk__in=others.filter(in_period).values("pk")) | Q(pk__in=with_job))
