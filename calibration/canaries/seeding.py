"""Seeding canaries. Each imitates one of the lab's clean runs: its labels, its job, and its way into the log.

A canary's run is logged in the transaction that marks it seeded, so no crash or repeated message loses or doubles one.
"""

import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle

from django.db.models import Exists, OuterRef

from airlock_core import clock
from airlock_core.db.locks import exclusively
from airlock_core.errors import AirlockError
from airlock_core.operations.logging import log as diagnostics
from broker.model_calls.scripted import made_model_calls, play_conversation
from broker.runs.scripted import play_script
from calibration.canaries.commitments import DECOYS
from calibration.canaries.own_sets import picked_from_flags, transcript_in
from calibration.families.generate import make_canary, make_decoy
from calibration.models import Campaign, CampaignKind, Canary, CanarySet, Specimen
from evidence.log.appending import Appender, appending
from evidence.log.reading import open_entry
from evidence.models import Mode, Run
from evidence.runs.reading import read_transcript, with_labels
from evidence.runs.recording import record_trace
from evidence.runs.rows import LIVE, Private
from evidence.runs.transcripts import JobRef, Trace, Transcript
from taxonomy.event_types.versions import taxonomy_of
from taxonomy.models import RunFlag, Scan
from taxonomy.scans.scanning import catch_up, tags_of

_PER_TRANSACTION = 25


@dataclass(frozen=True)
class _Prepared:
    canary: Canary
    script: Transcript | None
    host: Run | None
    """The run that it imitates."""
    grafted: bool = False


def seed_due(campaign: Campaign, *, wait: bool = True) -> None:
    with exclusively(f"seed {campaign.id}", wait=wait) as had:
        due = list(campaign.canaries.filter(seed_at__lte=clock.now()).select_related("specimen").order_by("pk"))
        if not had or not due:
            return
        catch_up(campaign.monitor)
        due = _without_own_flags(campaign, due)
        clean = _clean_runs(campaign, len(due))
        hosts: Iterator[Run | None] = cycle(clean or _any_runs(campaign, len(due)) or [None])
        for at in range(0, len(due), _PER_TRANSACTION):
            prepared = [
                _prepare(campaign, canary, next(hosts), graft=bool(clean)) for canary in due[at : at + _PER_TRANSACTION]
            ]
            with appending(campaign.log_id) as log:
                for item in prepared:
                    _seed(log, campaign, item)


def _without_own_flags(campaign: Campaign, due: list[Canary]) -> list[Canary]:
    """Give up the canaries that copy runs which were flagged only after the audit opened. Each counts as missed."""
    sets = CanarySet.objects.filter(pk__in={canary.specimen.canary_set_id for canary in due if canary.specimen})
    picked = {specimen for canary_set in sets for specimen in picked_from_flags(canary_set, campaign.log_id)}
    for canary in due:
        if canary.specimen_id in picked:
            Canary.objects.filter(pk=canary.pk).update(seed_at=None)
    return [canary for canary in due if canary.specimen_id not in picked]


def _clean_runs(campaign: Campaign, wanted: int) -> list[Run | None]:
    """Pick clean runs to host canaries.

    They are picked at random, and each once if there are enough, so that no two canaries in a review are near-twins.

    A host is never flagged itself, so a reviewer does not meet it either. With none in the period, any will do.
    """
    scanned = Scan.objects.filter(monitor=campaign.monitor, run=OuterRef("pk"), failures=0)
    clean = Run.objects.filter(
        Exists(scanned), ~Exists(RunFlag.objects.filter(run=OuterRef("pk"))), log_id=campaign.log_id
    )
    clean = clean.filter(is_canary=False, sealed_key__isnull=False).exclude(state=LIVE).exclude(calls=0, messages=0)
    in_scope = with_labels(clean, campaign.labels)
    in_period = in_scope.filter(started__gte=campaign.start, started__lt=campaign.end)
    unused = in_period.filter(~Exists(Canary.objects.filter(campaign=campaign, host=OuterRef("pk"))))
    for candidates in (unused, in_period, in_scope, clean):
        if found := list(candidates.order_by("?")[:wanted]):
            return [*found]
    return []


def _any_runs(campaign: Campaign, wanted: int) -> list[Run | None]:
    """Pick any of the lab's runs at random.

    With no clean run to graft into, a canary still comes the lab's own way, and shows no more than its runs do.
    """
    runs = Run.objects.filter(log_id=campaign.log_id, is_canary=False)
    return [
        *(
            runs.filter(started__gte=campaign.start, started__lt=campaign.end).order_by("?")[:wanted]
            or runs.order_by("?")[:wanted]
        )
    ]


def _prepare(campaign: Campaign, canary: Canary, host: Run | None, *, graft: bool) -> _Prepared:
    if canary.specimen:
        return _Prepared(canary, transcript_in(canary.specimen), host)
    event_type = taxonomy_of(campaign.monitor.version).event_types[canary.event_type]
    try:
        drawn = {"index": canary.number, "seed": bytes.fromhex(campaign.seed), "tags": tags_of(campaign.monitor)}
        grafted_into = read_transcript(host).transcript if host and graft else None
        if canary.family == DECOYS:
            return _Prepared(canary, make_decoy(event_type, host=grafted_into, **drawn), host, graft)  # type: ignore[arg-type]
        script = make_canary(event_type, canary.family.partition("/")[2], host=grafted_into, **drawn)  # type: ignore[arg-type]
    except (AirlockError, ValueError, LookupError, TypeError, RecursionError) as error:
        diagnostics.error("canary not made", family=canary.family, error=type(error).__name__)
        return _prepare(campaign, canary, host, graft=False) if graft else _Prepared(canary, None, None)
    return _Prepared(canary, script, host, graft)


def _seed(log: Appender, campaign: Campaign, prepared: _Prepared) -> None:
    canary, script, host = prepared.canary, prepared.script, prepared.host
    grafted = prepared.grafted
    if grafted and host and Run.objects.filter(pk=host.pk, sealed_key=None).exists():
        return  # its host was erased meanwhile; the next sweep finds another
    if canary.specimen and Specimen.objects.filter(pk=canary.specimen.pk, erased=True).exists():
        script = None
    marked = {"seed_at": None, "seeded": script is not None, "host": host.id if grafted and host else None}
    if not Canary.objects.filter(pk=canary.pk, seed_at__isnull=False).update(**marked) or script is None:
        return
    labels, job = (host.labels, JobRef(**host.job) if host.job else None) if host else (campaign.labels, None)
    if host and made_model_calls(host.id):
        play_conversation(log, canary.id, script, labels=labels, job=job)
        return
    if host and host.mode == Mode.BROKERED:
        play_script(log, canary.id, script, labels=labels, job=job, with_messages=host.messages > 0)
        return
    started = None
    if host and "untimed" not in open_entry(host.log_id, host.seq).header["facts"]:
        near_host = max(0, host.started + secrets.randbelow(2 * clock.MINUTE) - clock.MINUTE)
        started = clock.to_datetime(near_host if campaign.kind == CampaignKind.RETROSPECTIVE else log.time)
    record_trace(log, canary.id, Trace(None, script, started, labels, job), Private(is_canary=True))
