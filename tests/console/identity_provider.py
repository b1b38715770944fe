"""A real OpenID Connect provider on loopback: Django OAuth Toolkit, as a process of its own.

Its issuer ends in a slash, as those of Auth0 and authentik do. Only its sign-in page is ours, which admits one person.
"""

import os
import subprocess
import sys
from contextlib import contextmanager

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

CLIENT_ID, CLIENT_SECRET, PERSON = "airlock", "sample-secret", "newcomer@lab.example"
urlpatterns = []


@contextmanager
def identity_provider(folder):
    """Gives the issuer."""
    command = [sys.executable, __file__, str(folder / "provider.sqlite3")]
    env = {name: value for name, value in os.environ.items() if name != "DJANGO_SETTINGS_MODULE"}
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            issuer = process.stdout.readline().strip()
            assert issuer, "The provider did not start."
            yield issuer
        finally:
            process.kill()


def _configure(database, issuer):
    import django
    from django.conf import settings

    key = rsa.generate_private_key(65537, 2048).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    settings.configure(
        SECRET_KEY="sample",
        ALLOWED_HOSTS=["127.0.0.1"],
        ROOT_URLCONF=__name__,
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": database}},
        INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes", "oauth2_provider"],
        MIDDLEWARE=[
            "django.contrib.sessions.middleware.SessionMiddleware",
            "django.contrib.auth.middleware.AuthenticationMiddleware",
        ],
        SESSION_ENGINE="django.contrib.sessions.backends.signed_cookies",
        SESSION_COOKIE_NAME="provider",  # cookies are not kept apart by port
        LOGIN_URL="/sign-in",
        OAUTH2_PROVIDER={
            "OIDC_ENABLED": True,
            "OIDC_ISS_ENDPOINT": issuer,
            "OIDC_RSA_PRIVATE_KEY": key.decode(),
            "OAUTH2_VALIDATOR_CLASS": f"{__name__}.Validator",
            "PKCE_REQUIRED": True,
            "SCOPES": {"openid": "Who you are", "profile": "Your name", "email": "Your address"},
        },
    )
    django.setup()


def _serve(database):
    global Validator
    from django.core.servers.basehttp import ThreadedWSGIServer, WSGIRequestHandler

    server = ThreadedWSGIServer(("127.0.0.1", 0), WSGIRequestHandler)
    issuer = f"http://127.0.0.1:{server.server_port}/"
    _configure(database, issuer)

    from django.contrib.auth import get_user_model, login
    from django.core.management import call_command
    from django.core.wsgi import get_wsgi_application
    from django.shortcuts import redirect
    from django.urls import include, path
    from oauth2_provider.models import Application
    from oauth2_provider.oauth2_validators import OAuth2Validator

    class Validator(OAuth2Validator):
        def get_additional_claims(self, request):
            return {"email": request.user.email}

    def sign_in(request):
        login(request, person)
        return redirect(request.GET["next"])

    call_command("migrate", verbosity=0)
    person = get_user_model().objects.create_user("newcomer", PERSON)
    Application.objects.create(
        client_id=CLIENT_ID,
        client_secret=CLIENT_SECRET,
        client_type=Application.CLIENT_CONFIDENTIAL,
        authorization_grant_type=Application.GRANT_AUTHORIZATION_CODE,
        algorithm=Application.RS256_ALGORITHM,
        redirect_uris="http://127.0.0.1/account/oidc/sso/login/callback/",  # on loopback any port is allowed
        skip_authorization=True,
    )
    urlpatterns.extend([path("sign-in", sign_in), path("", include("oauth2_provider.urls"))])
    server.set_app(get_wsgi_application())
    print(issuer, flush=True)
    server.serve_forever()


if __name__ == "__main__":
    _serve(sys.argv[1])
