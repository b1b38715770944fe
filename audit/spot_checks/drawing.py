"""Drawing a spot check, in an order that nobody can choose.

1. On opening, the service commits to a seed.
2. Once the period is over and its runs are scanned, an entry fixes them, and the auditor is shown the log's root there.
3. The auditor's dice are logged with the seed. From then on the draw cannot be taken back.
4. The items that follow from all three are logged, and offered to reviewers.
"""

from typing import Any

from django.db.models import QuerySet

from airlock_core import clock
from airlock_core.errors import Conflict
from airlock_core.tenants.access import Actor, Sight, access_lab
from audit.formats.terms import Terms
from audit.formats.v2.counting import Counting
from audit.formats.v2.draw import Order, choose_canaries
from audit.formats.v2.sums import total_of
from audit.lifecycle.counting import read_log
from audit.models import Audit, SpotCheck
from calibration.canaries.campaigns import opening_of
from calibration.models import Canary
from evidence.formats.headers import Kind
from evidence.formats.notes import b64
from evidence.log.appending import Appender, appending
from evidence.log.proofs import root_at
from evidence.log.reading import headers_of_kind, open_entry
from taxonomy.models import SpotItem

_PER_ENTRY = 1000


def fix_runs(log: Appender, audit: Audit) -> None:
    """Fix the runs as they stand. Until the draw, a later fix may take in what has arrived since."""
    undrawn = SpotCheck.objects.filter(audit=audit, drawn_seq=None)
    if undrawn.exists():
        undrawn.update(fixed_size=log.append(Kind.SPOT_CHECK_FIXED, {"audit": audit.id}) + 1)


def fixed_root(check: SpotCheck) -> str | None:
    return b64(root_at(check.audit.log, check.fixed_size)) if check.fixed_size else None


def draw(actor: Actor, audit: Audit, *, dice: str, root: str = "") -> int:
    """Draw the items, and return how many there are. `root` is the one that the auditor saw before it chose `dice`."""
    access_lab(actor, audit.log.name, Sight.PAYLOADS)
    with appending(audit.log_id) as log:
        check = SpotCheck.objects.filter(audit=audit).first()
        if check is None:
            raise Conflict("This audit was opened without a spot check. Open another with one.", code="no-spot-check")
        _require_drawable(check, root)
        facts = {"audit": audit.id, "dice": dice, "seed": check.seed, "by": actor.name}
        check.drawn_seq = log.append(
            Kind.SPOT_CHECK_DRAWN, {**facts, "size": check.fixed_size, "root": fixed_root(check)}
        )
        check.save(update_fields=["drawn_seq"])
    list_items(check)
    return SpotItem.objects.filter(queue=audit.id).count()


def _require_drawable(check: SpotCheck, root: str) -> None:
    if check.drawn_seq is not None:
        raise Conflict("This audit's spot check has been drawn, and there is only one draw.", code="already-drawn")
    if check.audit.terms["end"] > clock.now():
        raise Conflict("A spot check is drawn after the audit's period has ended.", code="period-not-ended")
    if not check.fixed_size:
        raise Conflict("The audit's runs are not fixed yet. Wait until it is `ready`.", code="not-ready")
    if root and root != fixed_root(check):
        raise Conflict(
            "The runs have been fixed anew since that root. Look again, and choose new dice.", code="stale-root"
        )


def unlisted() -> QuerySet[SpotCheck]:
    """Give the draws that a crash cut off between their dice and their items."""
    return SpotCheck.objects.filter(drawn_seq__isnull=False, hosts__isnull=True)


def list_items(check: SpotCheck) -> None:
    """Log the items of a draw, once. They follow from the log up to the draw, so doing this late changes nothing."""
    audit, terms = check.audit, Terms(**check.audit.terms)
    assert check.drawn_seq is not None
    order = Order(open_entry(audit.log_id, check.drawn_seq).header["facts"])
    ledger, parts = read_log(audit.log, terms, size=check.drawn_seq + 1, fixed_size=check.fixed_size)
    counting = Counting(ledger, terms)
    frame = total_of(counting.frame(part, order) for part in parts)

    planted = audit.log.runs.filter(pk__in=Canary.objects.filter(campaign=audit.id).values("pk"))
    seeded = set(planted.filter(seq__lt=check.fixed_size).values_list("pk", flat=True)) - ledger.canaries.keys()
    blind = {canary.id: canary for canary in Canary.objects.filter(campaign=audit.id) if canary.id in seeded}
    hosts: dict[str, str] = {}

    def host_of(canary_id: str) -> str | None:
        if (host := blind[canary_id].host) is None:
            return None
        hosts[canary_id] = audit.log.runs.values_list("root_id", flat=True).get(pk=host) or host
        return hosts[canary_id]

    canaries = choose_canaries(terms, order, map(opening_of, blind.values()), frame.runs, host_of)
    runs, at_random = sorted(frame.runs | {each.run for each in canaries}), {each.run for each in frame.first.items}
    with appending(audit.log_id) as log:
        if unlisted().filter(pk=check.pk).update(hosts=hosts):
            for at in range(0, len(runs), _PER_ENTRY):
                log.append(Kind.SPOT_CHECK_ITEMS, {"audit": audit.id, "runs": runs[at : at + _PER_ENTRY]})
            items = (SpotItem(queue_id=audit.id, run_id=run, at_random=run in at_random) for run in runs)
            SpotItem.objects.bulk_create(items, batch_size=500)


def reveal_hosts(log: Appender, audit: Audit) -> None:
    """Log, once, the hosts by which canaries were left out. They name canaries, so they wait for a report."""
    hosts = SpotCheck.objects.filter(audit=audit).values_list("hosts", flat=True).first()
    if any(header["facts"]["audit"] == audit.id for header in headers_of_kind(log.log_id, Kind.SPOT_CHECK_HOSTS)):
        return
    pairs = sorted((hosts or {}).items())
    for at in range(0, len(pairs), _PER_ENTRY):
        log.append(Kind.SPOT_CHECK_HOSTS, {"audit": audit.id, "hosts": dict(pairs[at : at + _PER_ENTRY])})


def describe(audit: Audit) -> dict[str, Any] | None:
    """Give the plan's sizes, the root at which the runs are fixed, and how far the reading is."""
    if (check := SpotCheck.objects.filter(audit=audit).first()) is None:
        return None
    items = SpotItem.objects.filter(queue=audit.id)
    return {
        **{name: audit.terms["spot_check"][name] for name in ("runs", "flags", "canaries")},
        "size": check.fixed_size or None,
        "root": fixed_root(check),
        "drawn": check.drawn_seq is not None,
        "items": items.count(),
        "decided": items.filter(decided=True).count(),
    }
