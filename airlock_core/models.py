import uuid

from django.conf import settings
from django.db import models


def new_id() -> str:
    return str(uuid.uuid4())


class RandomId(models.Model):
    """Gives a model an id that says nothing of when or in what order its row was made."""

    id = models.CharField(primary_key=True, max_length=36, default=new_id)

    class Meta:
        abstract = True


class Kind(models.TextChoices):
    LAB = "lab"
    PROVIDER = "provider"
    AUDITOR = "auditor"
    CONSORTIUM = "consortium"


class Role(models.TextChoices):
    VIEWER = "viewer"
    OPERATOR = "operator"
    ADMIN = "admin"


class Scope(models.TextChoices):
    FULL = "full"
    REVIEW = "review", "Review only"


class Access(models.TextChoices):
    REPORTS = "reports"
    EVIDENCE = "evidence"


class Installation(models.Model):
    """Records, in a single row, which keys made this database."""

    instance = models.CharField(max_length=64)
    key_ids = models.JSONField()
    worker_seen_at = models.BigIntegerField(default=0, help_text="When a worker last did what the scheduler asked.")


class Organisation(models.Model):
    slug = models.CharField(max_length=63, unique=True)
    name = models.CharField(max_length=200)
    kind = models.CharField(max_length=16, choices=Kind)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.slug


class Membership(models.Model):
    organisation = models.ForeignKey(Organisation, models.PROTECT, related_name="memberships")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=16, choices=Role)
    scope = models.CharField(max_length=16, choices=Scope, default=Scope.FULL)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["organisation", "user"], name="one_membership")]


class ApiKey(RandomId):
    organisation = models.ForeignKey(Organisation, models.PROTECT, related_name="api_keys")
    name = models.CharField(max_length=200)
    digest = models.CharField(max_length=64, unique=True)
    role = models.CharField(max_length=16, choices=Role)
    scope = models.CharField(max_length=16, choices=Scope, default=Scope.FULL)
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField(null=True)
    revoked_at = models.DateTimeField(null=True)


class Engagement(RandomId):
    """Ties a lab to an auditor (with `access`) or to a provider (with `accounts`, its names for the lab)."""

    lab = models.ForeignKey(Organisation, models.PROTECT, related_name="engagements")
    party = models.ForeignKey(Organisation, models.PROTECT, related_name="engaged_by")
    access = models.CharField(max_length=16, choices=Access, blank=True)
    accounts = models.JSONField(default=list)
    created_at = models.DateTimeField(auto_now_add=True)
    ended_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["lab", "party"], condition=models.Q(ended_at=None), name="one_engagement")
        ]


class Allowance(models.Model):
    """Stores one quota of one organisation, and what it has used on `day`. With no `limit`, the default holds."""

    organisation = models.ForeignKey(Organisation, models.PROTECT, related_name="allowances", db_index=False)
    quota = models.CharField(max_length=32)
    limit = models.BigIntegerField(null=True)
    day = models.IntegerField(default=0)
    used = models.BigIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["organisation", "quota"], name="one_allowance")]


class RememberedAnswer(models.Model):
    """Stores the answer to a POST that carried an idempotency key. `status` is 0 while the first attempt runs."""

    key = models.CharField(primary_key=True, max_length=64)
    fingerprint = models.CharField(max_length=64)
    status = models.IntegerField(default=0)
    sealed_body = models.BinaryField(null=True)
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)


class Blob(RandomId):
    """Stores a file in the database, so that every node sees it. Unless `kept`, it is swept away after a day."""

    sealed_key = models.BinaryField()
    size = models.BigIntegerField(default=0)
    sha256 = models.CharField(max_length=64)
    kept = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)


class BlobChunk(models.Model):
    blob = models.ForeignKey(Blob, models.CASCADE, related_name="chunks", db_index=False)
    position = models.IntegerField()
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["blob", "position"], name="one_chunk")]


class Webhook(RandomId):
    organisation = models.ForeignKey(Organisation, models.PROTECT, related_name="webhooks")
    url = models.CharField(max_length=2000)
    sealed_secret = models.BinaryField()
    created_at = models.DateTimeField(auto_now_add=True)
    gone_at = models.DateTimeField(null=True)  # when its receiver answered 410, after which it is sent nothing


class Delivery(RandomId):
    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="deliveries")
    body = models.TextField()
    attempts = models.IntegerField(default=0)
    due_at = models.DateTimeField(null=True, db_index=True)
    last_error = models.TextField(blank=True)


class Alarm(RandomId):
    """Records something that a person should look at. With no organisation it is for consortium staff alone."""

    organisation = models.ForeignKey(Organisation, models.PROTECT, null=True)
    kind = models.CharField(max_length=40)
    subject = models.CharField(max_length=200)
    detail = models.TextField()
    raised_at = models.DateTimeField(auto_now_add=True)
    cleared_at = models.DateTimeField(null=True)
