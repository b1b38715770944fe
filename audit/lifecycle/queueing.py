"""Keeping what an audit's reviewers will read in step with the log: its queue of flags, or its spot check's runs."""

from collections import defaultdict

from django.db.models import Max, Q
from django.db.models.functions import Coalesce

from airlock_core import clock
from audit.formats.terms import Terms, draw
from audit.formats.v2.counting import Counting
from audit.lifecycle.counting import read_trees
from audit.models import Audit, SpotCheck
from audit.spot_checks.drawing import fix_runs
from calibration.models import Canary
from evidence.log.appending import appending
from evidence.log.reading import current_size
from evidence.models import Mode, Run
from evidence.runs.rows import LIVE
from taxonomy.models import ReviewQueue
from taxonomy.review.flag_queue import add_items


def is_behind(audit: Audit) -> bool:
    """Say whether the log has news that could concern the audit's reviewers. Only the tally says whether it does."""
    since = Audit.objects.values_list("queued_through", flat=True).get(pk=audit.pk)
    check = SpotCheck.objects.filter(audit=audit).first()
    if check and (check.drawn_seq is not None or audit.terms["end"] > clock.now()):
        return False
    not_surely_later = Q(started__lt=audit.terms["end"]) | Q(mode=Mode.REPORTED) | Q(root_id__isnull=False)
    runs = Run.objects.filter(not_surely_later, log=audit.log_id)
    return (
        since < 0
        or runs.filter(flags__log=audit.log_id, flags__monitor=audit.monitor_id, flags__seq__gt=since).exists()
        or audit.log.slices.filter(seq__gt=since).exists()
        or bool(check and runs.filter(changed_seq__gt=since, is_canary=False).exclude(state=LIVE).exists())
    )


def catch_up(audit: Audit) -> None:
    if not is_behind(audit):
        return
    terms, size = Terms(**audit.terms), current_size(audit.log_id)
    flags = [] if terms.spot_check else _flags_to_review(audit, terms, size)
    with appending(audit.log_id) as log:
        if terms.spot_check:
            fix_runs(log, audit)
            size = log.size
        else:
            canaries = Run.objects.filter(pk__in=Canary.objects.filter(campaign=audit.id).values("pk"))
            ReviewQueue.objects.filter(pk=audit.id).update(**canaries.aggregate(last_canary_seq=Max("seq", default=-1)))
            add_items(ReviewQueue.objects.get(pk=audit.id), flags)
        Audit.objects.filter(pk=audit.pk, queued_through__lt=size - 1).update(queued_through=size - 1)


def _flags_to_review(audit: Audit, terms: Terms, size: int) -> list[tuple[str, str]]:
    """List runs with their flags' types. The tally draws a sample again, and upholds a drawn flag that nobody read."""
    planted = Canary.objects.filter(campaign=audit.id).values("pk")
    flags = audit.monitor.flags.filter(event_type__in=terms.keys, seq__lt=size)
    chosen = list(flags.filter(run__in=planted).values_list("run_id", "event_type"))
    if not flags.filter(run__is_canary=False).exists():
        return chosen
    roots = flags.filter(run__is_canary=False).values(root=Coalesce("run__root_id", "run__id"))
    ledger, parts = read_trees(audit.log, terms, size, roots)
    counting, flagged = Counting(ledger, terms), defaultdict(list)
    for run in (run for part in parts for run in counting.place(part).candidates()):
        for key in run.flags or ():
            if key in terms.event_types and counting.rules.goes_to_review(run, key):
                flagged[key].append(run.id)
    for key, runs in flagged.items():
        chosen += [(run, key) for run in draw(audit.seed, key, runs, terms.review_sample or len(runs))]
    return chosen
