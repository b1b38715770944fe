"""Which organisation a signed-in person is acting for."""

from django.http import HttpRequest
from django.middleware.csrf import rotate_token

from airlock_core.models import Membership

_CHOSEN = "organisation"


def memberships_of(request: HttpRequest) -> list[Membership]:
    """Return the user's memberships, with the one in use first.

    They are read on each request, so a removal takes effect at once.
    """
    if not hasattr(request, "memberships"):
        rows = Membership.objects.filter(user=request.user.pk).select_related("organisation").order_by("pk")
        chosen = request.session.get(_CHOSEN)
        found = sorted(rows, key=lambda row: row.organisation_id != chosen) if request.user.is_authenticated else []
        if found and found[0].organisation_id != chosen:
            act_for(request, found[0])
        vars(request)["memberships"] = found
    return vars(request)["memberships"]


def act_for(request: HttpRequest, membership: Membership) -> None:
    """Switch the session to this membership's organisation.

    Forms that are still open in other tabs are void from here on, or they would act for the wrong organisation.
    """
    if _CHOSEN in request.session:
        rotate_token(request)
    request.session[_CHOSEN] = membership.organisation_id
