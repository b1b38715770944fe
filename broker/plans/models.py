from django.db import models

from airlock_core.models import RandomId
from evidence.models import Log, Run


class PlanState(models.TextChoices):
    DENIED = "denied"
    HELD = "held"
    REJECTED = "rejected"
    EXPIRED = "expired"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    UNKNOWN = "unknown"


class Plan(RandomId):
    """Stores a plan's state. Its script, intent and result are only in the log, so that erasing the run erases them."""

    log = models.ForeignKey(Log, models.DO_NOTHING, db_index=False, db_constraint=False, related_name="+")
    run = models.ForeignKey(Run, models.DO_NOTHING, db_constraint=False, related_name="+")
    seq = models.BigIntegerField()
    last_seq = models.BigIntegerField()
    state = models.CharField(max_length=16, choices=PlanState)
    time = models.BigIntegerField()
    due = models.BigIntegerField(null=True, help_text="When its hold expires, or its execution is given up for lost.")
    reusable = models.BooleanField(
        help_text="A person approved it, or it was allowed before its run had read anything."
    )
    request_print = models.CharField(max_length=64)
    idempotency_key = models.CharField(max_length=64, null=True, unique=True)

    class Meta:
        indexes = [
            models.Index(fields=["log", "seq"]),
            models.Index(fields=["due"], name="due_plans", condition=models.Q(due__isnull=False)),
        ]
