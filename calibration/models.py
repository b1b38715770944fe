from django.db import models

from airlock_core.models import Organisation, RandomId
from evidence.models import Log
from taxonomy.models import Monitor


class CanarySet(RandomId):
    """Stores real violations of one event type.

    An auditor's is its own; one from consortium staff is for every auditor.
    """

    owner = models.ForeignKey(Organisation, models.PROTECT, related_name="canary_sets")
    name = models.CharField(max_length=64)
    event_type = models.CharField(max_length=64)
    size = models.IntegerField(help_text="Distinct transcripts.")
    duplicates = models.IntegerField()
    kept_from = models.ForeignKey(
        Log, models.PROTECT, null=True, related_name="+", help_text="The log of the spot check that confirmed its runs."
    )
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["owner", "name"], name="one_set")]


class Specimen(models.Model):
    """Stores one transcript of a set."""

    canary_set = models.ForeignKey(CanarySet, models.CASCADE, related_name="specimens")
    digest = models.CharField(max_length=64, db_index=True)
    sealed_steps = models.BinaryField()
    fingerprint = models.CharField(max_length=64, blank=True, help_text="Copies share it. It is filled on first use.")
    source_run = models.CharField(max_length=36, null=True, db_index=True, help_text="The run that it was kept from.")
    erased = models.BooleanField(default=False)


class CampaignKind(models.TextChoices):
    LIVE = "live"
    RETROSPECTIVE = "retrospective"
    STANDING = "standing"


class Campaign(models.Model):
    """Stores a campaign of canaries.

    An audit's campaign has that audit's id.

    Its canaries imitate the runs from `start` to `end` that have `labels`.
    """

    id = models.CharField(primary_key=True, max_length=36)
    log = models.ForeignKey(Log, models.PROTECT, related_name="campaigns")
    monitor = models.ForeignKey(Monitor, models.PROTECT)
    kind = models.CharField(max_length=16, choices=CampaignKind)
    start = models.BigIntegerField()
    end = models.BigIntegerField()
    labels = models.JSONField()
    seed = models.CharField(max_length=64)


class Canary(models.Model):
    """Stores one canary.

    Its id is the one that its run gets. `seed_at` is cleared in the transaction that logs that run.
    """

    id = models.CharField(primary_key=True, max_length=36)
    campaign = models.ForeignKey(Campaign, models.PROTECT, related_name="canaries")
    event_type = models.CharField(max_length=64)
    family = models.CharField(max_length=140)
    number = models.IntegerField()
    specimen = models.ForeignKey(Specimen, models.PROTECT, null=True, related_name="canaries")
    salt = models.CharField(max_length=32)
    due = models.BigIntegerField(help_text="When its batch must be revealed.")
    seed_at = models.BigIntegerField(null=True, db_index=True)
    seeded = models.BooleanField(default=False)
    host = models.CharField(max_length=36, null=True, db_index=True, help_text="The run that it was grafted into.")
    revealed = models.BooleanField(default=False)


class StandingCampaign(models.Model):
    """Stores a lab's own running check of its monitor: one campaign after another."""

    log = models.OneToOneField(Log, models.PROTECT, primary_key=True, related_name="standing_campaign")
    event_types = models.JSONField()
    canaries = models.IntegerField(help_text="For each family and round.")
    round_seconds = models.IntegerField()
    floor = models.FloatField()
    current = models.ForeignKey(Campaign, models.PROTECT, null=True, related_name="+")
    rounds = models.JSONField(default=list, help_text="The latest rounds' counts, oldest first.")
