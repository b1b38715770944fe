from django.contrib.sessions.models import Session
from django.utils import timezone

from airlock_core.console.models import CacheEntry, Invitation, SignInLink
from airlock_core.operations.task_queue import background


@background("bulk", every=3600)
def discard_expired_sign_ins() -> None:
    now = timezone.now()
    Session.objects.filter(expire_date__lt=now).delete()
    CacheEntry.objects.filter(expires__lt=now).delete()
    SignInLink.objects.filter(expires_at__lt=now).delete()
    Invitation.objects.filter(expires_at__lt=now).delete()
