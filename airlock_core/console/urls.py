"""The parts of django-allauth that are in use. The service sends no mail, so those that need it are left out."""

from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from allauth.account import views
from csp.decorators import csp_update
from django.conf import settings
from django.urls import include, path

_issuer = urlsplit(settings.AIRLOCK_OIDC_ISSUER)
leads_to_identity_provider: Callable[[Any], Any] = csp_update(
    {"form-action": ["https:", f"{_issuer.scheme}://{_issuer.netloc}"]} if _issuer.netloc else {}
)
"""A browser checks a form's redirects too, and only the provider knows on which host its sign-in page is."""

urlpatterns = [
    path("sign-in", leads_to_identity_provider(views.login), name="account_login"),
    path("sign-out", views.logout, name="account_logout"),
    path("sign-up", views.signup, name="account_signup"),
    path("inactive", views.account_inactive, name="account_inactive"),
    path("confirm", views.reauthenticate, name="account_reauthenticate"),
    path("password", views.password_change, name="account_change_password"),
    path("password/new", views.password_set, name="account_set_password"),
    path("second-factor/", include("allauth.mfa.urls")),
]
if settings.AIRLOCK_OIDC_ISSUER:
    urlpatterns += [
        path("single-sign-on/", include("allauth.socialaccount.urls")),
        path("", include("allauth.socialaccount.providers.openid_connect.urls")),
    ]
