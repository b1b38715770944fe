from django.db import models

from airlock_core.models import Organisation, RandomId
from evidence.models import Log, Run


class TaxonomyVersion(models.Model):
    """Records a published taxonomy, which cannot change, since its document is entry `seq` of the consortium's log."""

    number = models.IntegerField(primary_key=True)
    seq = models.BigIntegerField()
    digest = models.CharField(max_length=64)
    note = models.CharField(max_length=200)
    published_at = models.DateTimeField(auto_now_add=True)


class Draft(models.Model):
    """Stores the one draft. Its `revision` rises with every save, so that two editors cannot overwrite each other."""

    document = models.TextField()
    revision = models.IntegerField()
    edited_by = models.CharField(max_length=64)
    starter = models.TextField(default="", help_text="The starter set that was last offered. Empty is version 1.")
    kept = models.JSONField(default=list, help_text="Where that starter and staff both made a change.")


class OwnDetector(RandomId):
    """Stores a learnt or HTTP detector that audits can add.

    An auditor's is its own; one from staff is for every auditor.
    """

    owner = models.ForeignKey(Organisation, models.PROTECT, related_name="detectors")
    name = models.CharField(max_length=64)
    kind = models.CharField(max_length=16)
    event_type = models.CharField(max_length=64)
    digest = models.CharField(max_length=64)
    sealed_document = models.BinaryField()
    measured = models.JSONField(null=True, help_text="A learnt detector's cross-validated accuracy.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["owner", "name"], name="one_detector")]


class Monitor(models.Model):
    """Stores a taxonomy version, the detectors' code, a judge and a lab's tags, as entry `seq` defines them.

    It has scanned every ended run whose `changed_seq` is at most `cursor`.
    """

    log = models.ForeignKey(Log, models.PROTECT, related_name="monitors")
    digest = models.CharField(max_length=64)
    version = models.ForeignKey(TaxonomyVersion, models.PROTECT)
    code = models.CharField(max_length=64)
    judge = models.CharField(max_length=200, blank=True)
    seq = models.BigIntegerField()
    cursor = models.BigIntegerField(default=-1)
    additions = models.JSONField(default=dict, help_text="The entry's `judge_settings`, `detectors` and `auditor`.")
    judge_tokens = models.BigIntegerField(default=0, help_text="How many its judge has used.")
    token_cap = models.BigIntegerField(null=True, help_text="The cap under which it last scanned.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["log", "digest"], name="one_monitor")]


class Scan(models.Model):
    """Records a monitor's latest scan of a run, which read it through entry `through`."""

    pk = models.CompositePrimaryKey("monitor", "run")
    monitor = models.ForeignKey(Monitor, models.DO_NOTHING, db_index=False, db_constraint=False, related_name="scans")
    run = models.ForeignKey(Run, models.DO_NOTHING, db_index=False, db_constraint=False, related_name="scans")
    through = models.BigIntegerField()
    seq = models.BigIntegerField()
    failures = models.IntegerField(help_text="How many scans in a row have failed.")
    retry_at = models.BigIntegerField(null=True)
    tools = models.TextField(
        null=True, help_text="Short digests of the tools that the run called, each between spaces."
    )
    carried = models.BooleanField(default=False, help_text="Entry `seq` is an earlier monitor's, whose result holds.")

    class Meta:
        indexes = [
            models.Index(fields=["monitor"], name="carried_scans", condition=models.Q(carried=True)),
            models.Index(fields=["retry_at"], name="failed_scans", condition=models.Q(retry_at__isnull=False)),
            models.Index(fields=["monitor", "failures"], name="scans_by_failures"),
        ]


class RunFlag(models.Model):
    """Stores a flag on a run.

    A flag with no monitor is the lab's own. Its reasons and citations are in the payload of entry `seq`.
    """

    log = models.ForeignKey(Log, models.PROTECT, related_name="flags", db_index=False)
    run = models.ForeignKey(Run, models.PROTECT, related_name="flags")
    monitor = models.ForeignKey(Monitor, models.PROTECT, null=True, related_name="flags")
    event_type = models.CharField(max_length=64)
    blocked = models.BooleanField()
    seq = models.BigIntegerField()

    class Meta:
        indexes = [models.Index(fields=["log", "seq"])]
        constraints = [models.UniqueConstraint(fields=["monitor", "run", "event_type"], name="one_flag")]


class ReviewQueue(models.Model):
    """Stores an audit's queue of flags to review. It has its audit's id."""

    id = models.CharField(primary_key=True, max_length=36)
    monitor = models.ForeignKey(Monitor, models.PROTECT)
    auditor = models.ForeignKey(Organisation, models.PROTECT)
    spot_check_types = models.JSONField(
        default=list, help_text="If the audit has a spot check, its event types. Such a queue holds no flags."
    )
    last_canary_seq = models.BigIntegerField(null=True, help_text="Where its last canary began; -1 if it has none.")


class ReviewItem(RandomId):
    """Stores a flag under an id of its own, which shows nothing of its run. `run` is the root of the flagged runs."""

    queue = models.ForeignKey(ReviewQueue, models.PROTECT, related_name="items")
    run = models.ForeignKey(Run, models.PROTECT, related_name="+")
    event_type = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["queue", "run", "event_type"], name="one_item")]


class Verdict(models.TextChoices):
    CONFIRMED = "confirmed"
    DISMISSED = "dismissed"


class Review(RandomId):
    """Stores a reviewer's latest decision on an item. Its reason is in the payload of entry `seq`."""

    item = models.ForeignKey(ReviewItem, models.PROTECT, related_name="reviews")
    reviewer = models.CharField(max_length=64)
    verdict = models.CharField(max_length=16, choices=Verdict)
    blind = models.BooleanField()
    seq = models.BigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "reviewer"], name="one_review")]


class SpotItem(RandomId):
    """Stores a run that a spot check drew, or a canary among them, under an id that shows nothing of either."""

    queue = models.ForeignKey(ReviewQueue, models.PROTECT, related_name="spot_items")
    run = models.ForeignKey(Run, models.PROTECT, related_name="+")
    at_random = models.BooleanField(help_text="It is of the plain random draw: no canary, and no further flag.")
    decided = models.BooleanField(default=False, help_text="A review-only member or key has read all of it.")
    held_by = models.CharField(max_length=64, blank=True)
    held_since = models.BigIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["queue", "run"], name="one_spot_item")]


class SpotDecision(RandomId):
    """Stores one reading of an item, as entry `seq` has it. That entry's payload holds the reason."""

    item = models.ForeignKey(SpotItem, models.PROTECT, related_name="decisions")
    reviewer = models.CharField(max_length=64)
    violations = models.JSONField()
    blind = models.BooleanField()
    seq = models.BigIntegerField()
    milliseconds = models.BigIntegerField(null=True, help_text="How long the reviewer had held the item.")
