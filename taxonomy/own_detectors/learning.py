"""Learning a detector from what an auditor's reviewers decided."""

from collections.abc import Iterator, Mapping, Sequence

from django.db.models import Q

from airlock_core.errors import Conflict, TooLarge
from airlock_core.tenants.access import Actor
from evidence.models import Run
from evidence.runs.reading import read_transcript
from taxonomy.event_types.versions import current_version, taxonomy_of
from taxonomy.models import OwnDetector, Review, ReviewQueue, SpotDecision, Verdict
from taxonomy.monitor.added.documents import MAX_TRAINING_RUNS
from taxonomy.monitor.added.training import KnownRun, train
from taxonomy.monitor.scanner import require_monitorable
from taxonomy.own_detectors.registry import add_detector
from taxonomy.review.flag_queue import access_queue, is_revealed
from taxonomy.review.spot_queue import is_over, transcript_of_tree


def learn_from_review(
    actor: Actor, *, audits: Sequence[str], event_type: str, name: str, false_flags: float
) -> OwnDetector:
    """Learn a detector from reviewed flags.

    Only a finished review will do. Before then, the counts would show which items are canaries.
    """
    require_monitorable(taxonomy_of(current_version()), event_type)
    queues = [access_queue(actor, audit_id) for audit_id in audits]
    for queue in queues:
        if not (is_over(queue) if queue.spot_check_types else is_revealed(queue)):
            raise Conflict(
                f"The review of audit {queue.id} is not finished. Issue its report first.", code="unfinished"
            )
    truths = _truths(queues, event_type)
    if len(truths) > MAX_TRAINING_RUNS:
        raise TooLarge(f"A detector may learn from at most {MAX_TRAINING_RUNS:,} runs. Name fewer audits.")
    detector = train(_known_runs(truths), name=name, event_type=event_type, false_flags=false_flags)
    return add_detector(actor, detector.document)


def _truths(queues: Sequence[ReviewQueue], event_type: str) -> dict[str, bool]:
    """Say of each real run that was read whether it is a violation. As in a report, any confirmation stands."""
    reviews = Review.objects.filter(item__queue__in=queues, item__event_type=event_type, item__run__is_canary=False)
    verdicts = [(run, verdict == Verdict.CONFIRMED) for run, verdict in reviews.values_list("item__run", "verdict")]
    spot_checked = [queue for queue in queues if event_type in queue.spot_check_types]
    decisions = SpotDecision.objects.filter(item__queue__in=spot_checked, item__run__is_canary=False)
    for run, found, was_read_whole in decisions.values_list("item__run", "violations", "item__decided"):
        if event_type in found or was_read_whole:
            verdicts.append((run, event_type in found))
    confirmed = {run for run, is_violation in verdicts if is_violation}
    return {run: run in confirmed for run, _ in verdicts}


def _known_runs(truths: Mapping[str, bool]) -> Iterator[KnownRun]:
    for root_id, is_violation in truths.items():
        members = list(Run.objects.filter(Q(pk=root_id) | Q(root_id=root_id)).order_by("seq"))
        if not any(member.erased for member in members):
            parts = [read_transcript(member).transcript for member in members]
            whole = parts[0] if len(parts) == 1 else transcript_of_tree(root_id)
            yield KnownRun(whole, is_violation, members[0].labels.get("task", ""), parts)
