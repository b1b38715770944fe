from django.db import models

from airlock_core.models import Blob, Organisation, RandomId
from evidence.models import Log
from taxonomy.models import Monitor


class Upload(RandomId):
    """Records a provider's file. It never changes; a correction is another upload that supersedes it."""

    provider = models.ForeignKey(Organisation, models.PROTECT, related_name="uploads")
    name = models.CharField(max_length=256)
    sha256 = models.CharField(max_length=64)
    start = models.BigIntegerField()
    end = models.BigIntegerField()
    summary = models.JSONField(help_text="How it parsed, and whose rows it held.")
    supersedes = models.OneToOneField("self", models.PROTECT, null=True, related_name="superseded_by")
    created_at = models.DateTimeField(auto_now_add=True)


class StoredSlice(models.Model):
    """Stores one lab's rows of an upload, as entry `seq` of its log names them."""

    upload = models.ForeignKey(Upload, models.PROTECT, related_name="slices")
    log = models.ForeignKey(Log, models.PROTECT, related_name="slices")
    rows = models.ForeignKey(Blob, models.PROTECT, related_name="+")
    accounts = models.JSONField()
    jobs = models.IntegerField()
    seq = models.BigIntegerField()
    superseded = models.BooleanField(default=False, help_text="A correction has replaced this lab's rows.")


class ColumnMapping(models.Model):
    provider = models.OneToOneField(Organisation, models.PROTECT, primary_key=True)
    columns = models.JSONField()


class Exemption(RandomId):
    """Stores a lab's statement that some jobs ran no agent: those named, or all that fit a rule.

    Its reason is in entry `seq`.
    """

    log = models.ForeignKey(Log, models.PROTECT, related_name="exemptions")
    provider = models.CharField(max_length=63)
    jobs = models.JSONField()
    rule = models.JSONField()
    seq = models.BigIntegerField()
    covered = models.JSONField(null=True, help_text="The `jobs` and `hours` that it covered when it was asked for.")
    withdrawn = models.BooleanField(default=False)


class Ruling(models.Model):
    """Stores an auditor's latest decision on an exemption. It holds for that auditor's audits alone."""

    exemption = models.ForeignKey(Exemption, models.PROTECT, related_name="rulings")
    auditor = models.ForeignKey(Organisation, models.PROTECT)
    accepted = models.BooleanField()
    seq = models.BigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["exemption", "auditor"], name="one_ruling")]


class AuditState(models.TextChoices):
    SEEDING = "seeding"
    STALLED = "stalled"
    READY = "ready"
    REPORTED = "reported"


class Audit(RandomId):
    """Stores an audit. `terms` repeats its opening entry, `seq`. It is open until a report covers its whole period."""

    log = models.ForeignKey(Log, models.PROTECT, related_name="audits")
    auditor = models.ForeignKey(Organisation, models.PROTECT, related_name="audits")
    monitor = models.ForeignKey(Monitor, models.PROTECT)
    terms = models.JSONField()
    seq = models.BigIntegerField()
    seed = models.CharField(max_length=64, help_text="For the review sample. Secret until the first report.")
    is_open = models.BooleanField(default=True)
    queued_through = models.BigIntegerField(
        default=-1, help_text="The last entry that its review queue, or its spot check's fixed runs, reflect."
    )
    created_at = models.DateTimeField(auto_now_add=True)


class SpotCheck(models.Model):
    """Tracks an audit's spot check on its way from its plan to its items. The log has each step."""

    audit = models.OneToOneField(Audit, models.PROTECT, primary_key=True, related_name="spot_check")
    seed = models.CharField(max_length=64, help_text="Secret until the auditor's dice are logged.")
    fixed_size = models.BigIntegerField(default=0, help_text="Its runs are those of the log's first so many entries.")
    drawn_seq = models.BigIntegerField(null=True)
    hosts = models.JSONField(null=True, help_text="Set when the items are listed: the canaries' hosts that mattered.")


class Report(models.Model):
    """Stores one version of a report.

    `size` is set when it is cut, and its files when it is built; after that only its status changes.
    """

    audit = models.ForeignKey(Audit, models.PROTECT, related_name="reports")
    version = models.IntegerField()
    reason = models.CharField(max_length=500)
    requested_by = models.CharField(max_length=64)
    size = models.BigIntegerField(null=True)
    document = models.ForeignKey(Blob, models.PROTECT, null=True, related_name="+")
    page = models.ForeignKey(Blob, models.PROTECT, null=True, related_name="+")
    table = models.ForeignKey(Blob, models.PROTECT, null=True, related_name="+")
    bundle = models.ForeignKey(Blob, models.PROTECT, null=True, related_name="+")
    summary = models.JSONField(null=True, help_text="Its completeness, and each result's numbers and claim.")
    error = models.TextField(blank=True, help_text="Why it cannot be built.")
    withdrawn = models.TextField(blank=True, help_text="Why it was withdrawn.")
    released = models.BooleanField(default=False, help_text="The lab lets consortium staff see its claims.")
    lab_publishes = models.BooleanField(default=False)
    auditor_publishes = models.BooleanField(default=False)
    bundle_is_public = models.BooleanField(default=False, help_text="The lab lets the public page give the bundle.")
    public_id = models.CharField(max_length=36, null=True, unique=True, help_text="Set once both have agreed.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["audit", "version"], name="one_version")]


class ReportPiece(models.Model):
    """Stores what one task of a report's tally put aside, until the report is built."""

    report = models.ForeignKey(Report, models.CASCADE, related_name="pieces", db_index=False)
    topic = models.CharField(max_length=64, help_text="A stage's name marks that one of its tasks is done.")
    bucket = models.IntegerField(help_text="For such a mark, how many tasks the stage has.")
    task = models.IntegerField()
    number = models.IntegerField()
    sealed = models.BinaryField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["report", "topic", "bucket", "task", "number"], name="one_piece")
        ]


class SharedClaims(models.Model):
    """Stores a version's claims that its lab released to all members.

    It is a copy, since none of them may read that log.
    """

    lab = models.ForeignKey(Organisation, models.PROTECT, related_name="shared_claims")
    report_key = models.BigIntegerField(unique=True)
    claims = models.JSONField()
    withdrawn = models.BooleanField(default=False)


class IndexRow(models.Model):
    """Says that a run or a flag is found under a term. `position` is the run's `seq`, or the flag's key."""

    log = models.ForeignKey(Log, models.DO_NOTHING, db_index=False, db_constraint=False, related_name="+")
    term = models.BigIntegerField()
    position = models.BigIntegerField()
    started = models.BigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["term", "log", "position"], name="one_index_row")]
        indexes = [models.Index(fields=["term", "log", "started"], name="index_rows_by_time")]


class IndexProgress(models.Model):
    """Records how far a lab's index has followed its log, and which week's summary its webhooks have had."""

    log = models.OneToOneField(Log, models.PROTECT, primary_key=True, related_name="+")
    runs_through = models.BigIntegerField(default=-1)
    flags_through = models.BigIntegerField(default=-1)
    severities = models.CharField(max_length=64, default="", help_text="The digest of those that flags are under.")
    summarised_through = models.BigIntegerField(default=0)
