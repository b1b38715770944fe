from django.conf import settings
from django.db import models

from airlock_core.models import Organisation, RandomId, Role, Scope


class Invitation(RandomId):
    """Stores an invitation. Whoever holds its link may join, once. Only the hash of the link's token is stored."""

    organisation = models.ForeignKey(Organisation, models.PROTECT, related_name="invitations")
    invitee = models.CharField(max_length=200, help_text="Whom it was meant for, as a note.")
    digest = models.CharField(max_length=64, unique=True)
    role = models.CharField(max_length=16, choices=Role)
    scope = models.CharField(max_length=16, choices=Scope)
    invited_by = models.CharField(max_length=64)
    expires_at = models.DateTimeField()


class SignInLink(models.Model):
    """Stores a link that stands in for a password, once. It is made only on the server."""

    digest = models.CharField(primary_key=True, max_length=64)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    expires_at = models.DateTimeField()


class CacheEntry(models.Model):
    """Defines the table of Django's database cache.

    Sign-in attempts are counted there, so that all nodes count together.
    """

    cache_key = models.CharField(primary_key=True, max_length=255)
    value = models.TextField()
    expires = models.DateTimeField(db_index=True)
