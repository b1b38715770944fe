"""What holds for a tenant's every request, by API or by page, once it is known whose it is."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.http import HttpRequest
from django.utils.module_loading import import_string

from airlock_core import wiring
from airlock_core.tenants import turns
from airlock_core.tenants.access import Actor, Permission
from airlock_core.tenants.quotas import Quota, charge
from airlock_core.tenants.rate_limits import admit_request


def identified(request: HttpRequest, actor: Actor) -> None:
    turns.note_tenant(request.META.get("asgi.scope"), actor.organisation.pk)
    admit_request(actor.organisation.pk)


@contextmanager
def permitted(request: HttpRequest, actor: Actor, permission: Permission) -> Iterator[None]:
    """Check the permission, count a large body before it is read, and hide other labs' rows for the block."""
    actor.require(permission)
    length = request.META.get("CONTENT_LENGTH") or ""
    if length.isdecimal() and int(length) >= turns.LARGE_BODY:
        charge(actor.organisation.pk, Quota.UPLOAD_BYTES, int(length))
    with import_string(wiring.ROW_SECURITY)(actor.organisation):
        yield
