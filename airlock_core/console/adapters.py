"""How django-allauth is fitted: nobody signs up without an invitation, and second factors are encrypted at rest."""

import base64
from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.mfa.adapter import DefaultMFAAdapter
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from django.http import HttpRequest

from airlock_core.console.links import open_invitations
from airlock_core.crypto.sealing import seal, unseal

INVITATION = "invitation"
"""The session's key for the invitation whose link this browser opened."""


class Accounts(DefaultAccountAdapter):
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def add_message(
        self, request: HttpRequest, level: int, message_template: str = "", *more: Any, **named: Any
    ) -> None:
        if not message_template.endswith("logged_in.txt"):
            super().add_message(request, level, message_template, *more, **named)


class SingleSignOn(DefaultSocialAccountAdapter):
    def pre_social_login(self, request: HttpRequest, sociallogin: Any) -> None:
        """Discard the email addresses that come with a sign-in.

        An identity is its issuer's subject. An address is never taken as proof of owning an account.
        """
        sociallogin.email_addresses = []

    def is_open_for_signup(self, request: HttpRequest, sociallogin: Any) -> bool:
        return open_invitations().filter(pk=request.session.get(INVITATION)).exists()

    def populate_user(self, request: HttpRequest, sociallogin: Any, data: dict[str, Any]) -> Any:
        user = super().populate_user(request, sociallogin, {"username": data.get("email") or data.get("username")})
        user.username = user.username[:150]
        return user


class SecondFactors(DefaultMFAAdapter):
    def encrypt(self, text: str) -> str:
        return base64.b64encode(seal(text.encode(), "second factor")).decode()

    def decrypt(self, encrypted_text: str) -> str:
        return unseal(base64.b64decode(encrypted_text), "second factor").decode()
