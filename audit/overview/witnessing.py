"""How much of a report's log a witness must have seen to vouch for it."""

from audit.verify import AFTER_WITNESSING
from evidence.models import Entry


def entries_to_witness(log_id: int, size: int) -> int:
    """Give the number that `airlock verify --witness` demands of a report on the log's first `size` entries."""
    counted = Entry.objects.filter(log=log_id, seq__lt=size).exclude(kind__in=AFTER_WITNESSING)
    return counted.order_by("-seq").values_list("seq", flat=True)[0] + 1
