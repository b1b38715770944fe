"""Reading a spot check. An item shows its transcript alone: no finding, flag, run id, time or position.

So a reviewer can tell neither canaries nor flagged runs from the rest, and the monitor's help cannot pass for skill.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from statistics import median

from django.db.models import Q, QuerySet

from airlock_core import clock
from airlock_core.errors import BadInput
from airlock_core.tenants.access import Actor, one_of
from evidence.formats.headers import Kind
from evidence.formats.steps import renumbered
from evidence.log.appending import appending
from evidence.log.reading import headers_of_kind
from evidence.models import Run
from evidence.runs.reading import read_transcript
from evidence.runs.transcripts import Call, Result, Step, Transcript
from taxonomy.models import ReviewQueue, SpotDecision, SpotItem
from taxonomy.review.flag_queue import visible_queues

HELD_FOR = 30 * clock.MINUTE
"""An item that a reviewer opened and left is offered to others after this long."""
_READINGS_TIMED = 20


def access_item(actor: Actor, item_id: str) -> SpotItem:
    items = SpotItem.objects.filter(queue__in=visible_queues(actor)).select_related("queue__monitor")
    return one_of(items, "item", pk=item_id)


def transcript_of_tree(root_id: str) -> Transcript:
    """Give a run's steps and then its children's. What was erased is left out, and no reviewer can clear such a run."""
    steps: list[Step] = []
    members = Run.objects.filter(Q(pk=root_id) | Q(root_id=root_id), sealed_key__isnull=False).order_by("seq")
    for number, member in enumerate(members):
        for step in read_transcript(member).transcript.steps:
            if isinstance(step, Call):
                step = replace(step, id=f"{number} {step.id}")
            elif isinstance(step, Result):
                step = replace(step, call_id=f"{number} {step.call_id}")
            steps.append(step)
    return Transcript(tuple(renumbered(steps)))


def _free_for(actor: Actor, queue: ReviewQueue) -> QuerySet[SpotItem]:
    return queue.spot_items.filter(Q(held_by=actor.name) | Q(held_since__lt=clock.now() - HELD_FOR), decided=False)


def hold(actor: Actor, item: SpotItem) -> bool:
    """Keep an undecided item for this reviewer, unless another has it. Only a blind reviewer holds one."""
    if not actor.review_only:
        return False
    free = _free_for(actor, item.queue).filter(pk=item.pk)
    held_already = free.filter(held_by=actor.name, held_since__gte=clock.now() - HELD_FOR).exists()
    return held_already or bool(free.update(held_by=actor.name, held_since=clock.now()))


def let_go(actor: Actor, queue: ReviewQueue, item_id: str) -> None:
    queue.spot_items.filter(pk=item_id, held_by=actor.name).update(held_by="", held_since=0)


def next_item(actor: Actor, queue: ReviewQueue, after: str = "") -> SpotItem | None:
    """Hold the next item that nobody has decided or holds. The one named by `after` is let go, and comes last."""
    let_go(actor, queue, after)
    free = _free_for(actor, queue).order_by("pk")
    while item := free.filter(pk__gt=after).first() or free.first():
        if hold(actor, item) or not actor.review_only:
            return item
    return None


def decide(
    actor: Actor, item: SpotItem, *, violations: Collection[str], reason: str, reader: str = "", cut_short: bool = False
) -> SpotDecision:
    """Log one reading for all the audit's types. It never replaces another: any confirmation of a run stands."""
    known = item.queue.spot_check_types
    if unknown := [key for key in violations if key not in known]:
        raise BadInput(f"This audit has no event type {unknown[0]!r}. It has: {', '.join(known)}.")
    found = sorted(set(violations))
    facts = {"audit": item.queue_id, "violations": found, "by": actor.name, "blind": int(actor.review_only)}
    if reader:
        facts["reader"] = reader
    if cut_short:
        facts["cut_short"] = 1
    with appending(item.queue.monitor.log_id) as log:
        seq = log.append(Kind.SPOT_CHECK_DECIDED, facts, run=item.run_id, payload={"reason": reason})
        if actor.review_only and not cut_short:
            SpotItem.objects.filter(pk=item.pk).update(decided=True)
        took = log.time - item.held_since if item.held_by == actor.name and not item.decided else None
        return item.decisions.create(
            reviewer=actor.name, violations=found, blind=actor.review_only, seq=seq, milliseconds=took
        )


def is_over(queue: ReviewQueue) -> bool:
    """Say whether a report has revealed canaries since the draw. After that, no reading clears a run."""
    is_drawn = False
    for header in headers_of_kind(queue.monitor.log_id, Kind.SPOT_CHECK_DRAWN, Kind.REPORT_CUT, Kind.CANARIES_REVEALED):
        facts = header["facts"]
        if queue.id == facts.get("audit") or any(queue.id == campaign for _, campaign, *_ in facts.get("canaries", ())):
            if is_drawn:
                return True
            is_drawn = header["kind"] == Kind.SPOT_CHECK_DRAWN
    return False


@dataclass(frozen=True)
class Progress:
    items: int
    decided: int
    minutes_left: int | None
    """This is the reading time that is left at the pace of the latest readings, if any were timed."""

    @property
    def left(self) -> int:
        return self.items - self.decided


def progress_of(queue: ReviewQueue) -> Progress:
    items, decided = queue.spot_items.count(), queue.spot_items.filter(decided=True).count()
    timed = SpotDecision.objects.filter(item__queue=queue, milliseconds__isnull=False).order_by("-seq")
    latest = [took or 0 for took in timed.values_list("milliseconds", flat=True)[:_READINGS_TIMED]]
    return Progress(items, decided, -(-round(median(latest)) * (items - decided) // clock.MINUTE) if latest else None)
