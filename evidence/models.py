from django.db import models

from airlock_core.models import Blob, Organisation, RandomId

CONSORTIUM_LOG = "_consortium"


class Log(models.Model):
    """Stores a log's head. Locking this row orders all of one lab's writes, and gives sequence numbers without gaps."""

    name = models.CharField(max_length=63, unique=True)
    lab = models.OneToOneField(Organisation, models.PROTECT, null=True, related_name="log")
    origin = models.CharField(max_length=200)
    signing_key_id = models.CharField(max_length=8)
    sealed_key = models.BinaryField()
    size = models.BigIntegerField(default=0)
    last_hash = models.BinaryField()
    last_time = models.BigIntegerField(default=0)
    peaks = models.BinaryField(default=b"")
    retention_days = models.IntegerField(null=True)


class Entry(models.Model):
    """Stores one entry of a log. The database refuses to change or remove one."""

    pk = models.CompositePrimaryKey("log", "seq")
    log = models.ForeignKey(Log, models.DO_NOTHING, db_index=False, db_constraint=False, related_name="entries")
    seq = models.BigIntegerField()
    kind = models.CharField(max_length=32)
    run = models.CharField(max_length=36, null=True)
    header = models.BinaryField()
    hashes = models.BinaryField(help_text="The leaf's hash, then those of the subtrees that it completes.")
    payload = models.BinaryField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["run"], name="entry_by_run", condition=models.Q(run__isnull=False)),
            models.Index(fields=["log", "kind", "seq"], name="entry_by_kind", condition=models.Q(run__isnull=True)),
        ]


class Checkpoint(models.Model):
    """Stores a signed statement of a log's size and root. The database refuses to change or remove one."""

    pk = models.CompositePrimaryKey("log", "size")
    log = models.ForeignKey(Log, models.DO_NOTHING, db_index=False, db_constraint=False, related_name="checkpoints")
    size = models.BigIntegerField()
    note = models.TextField()


class Mode(models.TextChoices):
    BROKERED = "brokered"
    REPORTED = "reported"


class Run(models.Model):
    """Stores what the log says of a run, for queries.

    Only the appender writes those columns.

    `is_canary` and `sealed_key` are not in the log. Erasing a run sets its key to null.
    """

    id = models.CharField(primary_key=True, max_length=36)
    log = models.ForeignKey(Log, models.PROTECT, related_name="runs", db_index=False)
    seq = models.BigIntegerField()
    root_id = models.CharField(max_length=36, null=True)
    mode = models.CharField(max_length=16, choices=Mode)
    started = models.BigIntegerField()
    labels = models.JSONField()
    job = models.JSONField()
    state = models.CharField(max_length=16, help_text="`live`, or how it ended.")
    calls = models.IntegerField()
    messages = models.IntegerField()
    content_seq = models.BigIntegerField(help_text="Its transcript's last entry.")
    changed_seq = models.BigIntegerField(help_text="That, or the entry that ended it if that is later.")
    external_id = models.CharField(max_length=256, null=True)
    import_digest = models.CharField(max_length=64, null=True)
    is_canary = models.BooleanField()
    sealed_key = models.BinaryField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["log", "seq"]),
            models.Index(fields=["log", "changed_seq"]),
            models.Index(fields=["state", "log", "seq"], name="runs_by_state"),
            models.Index(fields=["mode", "log", "started"], name="runs_by_start"),
            models.Index(fields=["log", "started"], name="erased_runs", condition=models.Q(sealed_key__isnull=True)),
            models.Index(fields=["root_id"], name="child_runs", condition=models.Q(root_id__isnull=False)),
            models.Index(fields=["import_digest"], name="imports", condition=models.Q(import_digest__isnull=False)),
            models.Index(
                fields=["log", "external_id"], name="runs_by_name", condition=models.Q(external_id__isnull=False)
            ),
        ]

    @property
    def erased(self) -> bool:
        return self.sealed_key is None


class ConfirmedTags(models.Model):
    """Stores a tool's tags as a person confirmed them: for the broker, `server.tool`; for traces, as they spell it."""

    log = models.ForeignKey(Log, models.PROTECT, related_name="tags")
    tool = models.CharField(max_length=256)
    tags = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["log", "tool"], name="one_tagging")]


class RetentionLock(models.Model):
    """Keeps runs from erasure. While it exists, no run that began or was logged from `start` to `end` can be erased."""

    log = models.ForeignKey(Log, models.PROTECT, related_name="retention_locks")
    holder = models.CharField(max_length=64, unique=True)
    start = models.BigIntegerField()
    end = models.BigIntegerField()


class Witness(RandomId):
    """Stores a party that cosigns a log.

    One with a `url` is sent checkpoints; one without fetches them. `note` is the latest that it cosigned.
    """

    log = models.ForeignKey(Log, models.PROTECT, related_name="witnesses")
    party = models.ForeignKey(Organisation, models.PROTECT)
    key = models.CharField(max_length=300)
    url = models.CharField(max_length=2000, blank=True)
    size = models.BigIntegerField(default=0)
    note = models.TextField(blank=True)
    seen_at = models.BigIntegerField(default=0)
    following = models.BooleanField(default=False, help_text="It said that it would look again soon.")
    error = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["log", "key"], name="one_witness")]


class SelfCheck(models.Model):
    """Records the latest check of a whole log."""

    log = models.OneToOneField(Log, models.PROTECT, related_name="self_check")
    checked_at = models.BigIntegerField()
    size = models.BigIntegerField()
    problem = models.TextField(blank=True)


class TraceImport(RandomId):
    """Records an uploaded trace file. A large one waits here for a worker to store it."""

    log = models.ForeignKey(Log, models.PROTECT, related_name="imports")
    name = models.CharField(max_length=256)
    upload = models.ForeignKey(Blob, models.SET_NULL, null=True, related_name="+")
    options = models.JSONField()
    state = models.CharField(max_length=16, default="waiting")
    runs_read = models.IntegerField(default=0)
    runs_stored = models.IntegerField(default=0)
    outcome = models.TextField(default="{}", help_text="JSON, as text: it can quote what PostgreSQL's jsonb refuses.")
    created_at = models.DateTimeField(auto_now_add=True)


class WaitingSpans(models.Model):
    """Holds one batch's spans of a trace until its root span comes. `trace` is a keyed digest of the trace's id."""

    log = models.ForeignKey(Log, models.PROTECT, related_name="waiting_spans")
    trace = models.CharField(max_length=64, db_index=True)
    has_root = models.BooleanField()
    received_at = models.BigIntegerField()
    sealed_spans = models.BinaryField()


class SpanLink(models.Model):
    """Says which run the spans of a trace or a conversation go to. `digest` is a keyed digest of its id."""

    digest = models.CharField(max_length=64, unique=True)
    run = models.ForeignKey(Run, models.PROTECT, related_name="span_links")
