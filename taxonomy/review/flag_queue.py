"""Blind review. An item shows its transcript and what the monitor cited: no run id, time, position, label or origin."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from airlock_core.tenants.access import Actor, Sight, access_lab, one_of, visible_labs
from evidence.formats.headers import Kind
from evidence.log.appending import appending
from evidence.log.reading import headers_of_kind, open_entry
from evidence.models import Run
from evidence.runs.reading import read_transcript, step_cited
from evidence.runs.transcripts import Step
from taxonomy.models import Review, ReviewItem, ReviewQueue, RunFlag, Verdict
from taxonomy.scans.flags import findings_of


def visible_queues(actor: Actor) -> QuerySet[ReviewQueue]:
    return ReviewQueue.objects.filter(
        auditor=actor.organisation, monitor__log__lab__in=visible_labs(actor, Sight.PAYLOADS)
    )


def access_queue(actor: Actor, audit_id: str) -> ReviewQueue:
    own = ReviewQueue.objects.filter(auditor=actor.organisation).select_related("monitor__log")
    queue = one_of(own, "audit", pk=audit_id)
    access_lab(actor, queue.monitor.log.name, Sight.PAYLOADS)
    return queue


def access_item(actor: Actor, item_id: str) -> ReviewItem:
    return one_of(
        ReviewItem.objects.filter(queue__in=visible_queues(actor)).select_related("queue__monitor"), "flag", pk=item_id
    )


def is_revealed(queue: ReviewQueue) -> bool:
    """Tell whether a queue's review has ended.

    No dismissal counts after the audit's first report, or after another's report has shown one of its canaries.
    """
    return queue.id in _ended_reviews(queue.monitor.log_id)


def _ended_reviews(log_id: int) -> set[str]:
    ended = set()
    for header in headers_of_kind(log_id, Kind.REPORT_CUT, Kind.CANARIES_REVEALED):
        facts = header["facts"]
        ended |= {facts["audit"]} if "audit" in facts else {campaign for _, campaign, *_ in facts["canaries"]}
    return ended


def why_dismissal_is_void(actor: Actor, item: ReviewItem) -> str:
    """Say why this reviewer's dismissal of the flag would not lower the count. The text is empty if it would.

    Only a real run can be late, but knowing that is no help in clearing one, since nothing clears it.
    """
    last_canary = item.queue.last_canary_seq
    if is_revealed(item.queue):
        return "A report has revealed this audit's canaries, so a dismissal is shown but no longer lowers the count."
    if last_canary == -1:
        return (
            "This audit has no canaries to measure its reviewers, so a dismissal is shown but does not lower the count."
        )
    tree = Run.objects.filter(Q(pk=item.run_id) | Q(root_id=item.run_id), is_canary=False)
    if last_canary is not None and tree.filter(content_seq__gt=last_canary).exists():
        return (
            "This run was completed after the audit's last canary, so a dismissal is shown but never lowers the count."
        )
    if not actor.review_only:
        return "Your dismissal is shown but does not lower the count. Only a review-only member's does."
    return ""


def open_queues(actor: Actor) -> list[ReviewQueue]:
    """Give the queues of flags in which a dismissal can still count."""
    queues = visible_queues(actor).select_related("monitor")
    ended = {log_id: _ended_reviews(log_id) for log_id in {queue.monitor.log_id for queue in queues}}
    return [queue for queue in queues if queue.id not in ended[queue.monitor.log_id]]


def add_items(queue: ReviewQueue, flagged: Iterable[tuple[str, str]]) -> None:
    """Add (root run, event type) pairs. Ids are random, and items are only ever listed in their order."""
    new = set(flagged) - set(queue.items.values_list("run_id", "event_type"))
    items = [ReviewItem(queue=queue, run_id=run, event_type=key) for run, key in new]
    ReviewItem.objects.bulk_create(items, batch_size=500, ignore_conflicts=True)


def reviews_that_settle(actor: Actor) -> QuerySet[Review]:
    """Return the reviews that settle an item for this reviewer.

    A full member's dismissal does not count, so it leaves the flag to be read by a review-only one.
    """
    reviews = Review.objects.filter(item=OuterRef("pk"))
    return reviews.filter(blind=True) if actor.review_only else reviews


def items_for(actor: Actor, queue: ReviewQueue, show: str = "all") -> QuerySet[ReviewItem]:
    """Return the items of a queue that `show` selects.

    `unreviewed` selects those not reviewed by anyone whose word weighs as much as this reviewer's. `second-opinion`
    selects those reviewed once, by someone else.
    """
    mine = Exists(Review.objects.filter(item=OuterRef("pk"), reviewer=actor.name))
    items = queue.items.annotate(review_count=Count("reviews"), reviewed_by_me=mine)
    wanted = {
        "unreviewed": ~Exists(reviews_that_settle(actor)),
        "second-opinion": Q(review_count=1, reviewed_by_me=False),
    }
    return items.filter(wanted.get(show, Q()))


@dataclass(frozen=True)
class Evidence:
    steps: list[Step]
    findings: list[dict[str, Any]]
    """A citation's `step` indexes `steps`, or is None if its step cannot be found in a run that has since grown."""


def evidence_for(item: ReviewItem) -> Evidence:
    in_tree = Q(run=item.run_id) | Q(run__root_id=item.run_id)
    flags = RunFlag.objects.filter(in_tree, monitor=item.queue.monitor, event_type=item.event_type)
    evidence = Evidence([], [])
    for flag in flags.select_related("run").order_by("run__seq"):
        offset = len(evidence.steps)
        transcript, seqs = read_transcript(flag.run)
        evidence.steps.extend(transcript.steps)
        for found in findings_of(flag):
            cited = []
            for citation in found["citations"]:
                step = step_cited(citation, seqs)
                cited.append({"step": None if step is None else offset + step, "text": citation["text"]})
            evidence.findings.append({"detector": found["detector"], "reason": found["reason"], "citations": cited})
    return evidence


def review(actor: Actor, item: ReviewItem, *, verdict: str, reason: str, reader: str = "") -> Review:
    """Record a reviewer's verdict on an item.

    A reviewer may change their mind. Both entries stay, and the tally decides which of them count.
    """
    facts = {"audit": item.queue_id, "event_type": item.event_type, "verdict": verdict, "by": actor.name}
    if reader:
        facts["reader"] = reader
    with appending(item.queue.monitor.log_id) as log:
        seq = log.append(
            Kind.REVIEW, {**facts, "blind": int(actor.review_only)}, run=item.run_id, payload={"reason": reason}
        )
        latest = {"verdict": verdict, "blind": actor.review_only, "seq": seq}
        return Review.objects.update_or_create(item=item, reviewer=actor.name, defaults=latest)[0]


def reviews_seen_by(actor: Actor, item: ReviewItem) -> list[dict[str, Any]]:
    """Return the reviews of an item that this actor may see.

    Others' opinions show only after one's own, so that a second opinion is independent.
    """
    reviews = list(item.reviews.order_by("seq"))
    if actor.review_only and actor.name not in [given.reviewer for given in reviews]:
        return []
    log_id = item.queue.monitor.log_id
    return [
        {
            "reviewer": r.reviewer,
            "verdict": r.verdict,
            "blind": r.blind,
            **(open_entry(log_id, r.seq).payload or {"reason": ""}),
        }
        for r in reviews
    ]


@dataclass(frozen=True)
class Agreement:
    flags: int
    reviewed: int
    reviewed_twice: int
    agreement: float | None
    """The share of pairs of opinions on one flag that agree."""
    kappa: float | None
    """That share beyond chance (Scott's pi, which Fleiss' kappa extends). None where chance explains all of it."""


def agreement_in(queue: ReviewQueue) -> Agreement:
    verdicts = defaultdict(list)
    for item, verdict in Review.objects.filter(item__queue=queue).values_list("item", "verdict"):
        verdicts[item].append(verdict)
    pairs = [pair for given in verdicts.values() for pair in combinations(given, 2)]
    observed = kappa = None
    if pairs:
        observed = sum(first == second for first, second in pairs) / len(pairs)
        confirming = Counter(verdict for pair in pairs for verdict in pair)[Verdict.CONFIRMED] / (2 * len(pairs))
        chance = confirming**2 + (1 - confirming) ** 2
        kappa = (observed - chance) / (1 - chance) if chance < 1 else None
    return Agreement(queue.items.count(), len(verdicts), sum(len(v) > 1 for v in verdicts.values()), observed, kappa)
