"""Django's settings, all from the environment. `docs/running.md` lists them."""

from pathlib import Path
from typing import Any

import django_stubs_ext
import environ

from airlock_core.crypto.keyring import keyring
from airlock_core.operations.home import home, in_production
from airlock_core.operations.logging import LOGGING  # noqa: F401

django_stubs_ext.monkeypatch()
env = environ.Env()

AIRLOCK_HOME = home()
AIRLOCK_OWNER = env.str("AIRLOCK_OWNER", default="an unnamed operator")
AIRLOCK_SAMPLE_DATA = env.bool("AIRLOCK_SAMPLE_DATA", default=False)
AIRLOCK_TOKEN_SECONDS = env.int("AIRLOCK_TOKEN_SECONDS", default=3600)
AIRLOCK_HOLD_SECONDS = env.int("AIRLOCK_HOLD_SECONDS", default=3600)
AIRLOCK_UPSTREAM_SECONDS = env.float("AIRLOCK_UPSTREAM_SECONDS", default=60)
AIRLOCK_ANSWER_SECONDS = env.float("AIRLOCK_ANSWER_SECONDS", default=3600)
AIRLOCK_KEEP_ALIVE_SECONDS = env.float("AIRLOCK_KEEP_ALIVE_SECONDS", default=5)
AIRLOCK_REDISCOVER_SECONDS = env.int("AIRLOCK_REDISCOVER_SECONDS", default=60)
AIRLOCK_STDIO_SERVERS = env.json("AIRLOCK_STDIO_SERVERS", default={})
AIRLOCK_LOG_CHECK_SECONDS = env.int("AIRLOCK_LOG_CHECK_SECONDS", default=24 * 3600)
AIRLOCK_RATE_LIMIT = env.int("AIRLOCK_RATE_LIMIT", default=1000)
AIRLOCK_METRICS_TOKEN = env.str("AIRLOCK_METRICS_TOKEN", default="")
AIRLOCK_AUDIT_INTERVAL_DAYS = env.int("AIRLOCK_AUDIT_INTERVAL_DAYS", default=90)
AIRLOCK_OIDC_ISSUER = env.str("AIRLOCK_OIDC_ISSUER", default="")

SECRET_KEY = keyring().web_secret
DEBUG = False
# Caddy reads the same variable, and wants a space between two hosts.
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *env.str("AIRLOCK_HOSTS", default="").replace(",", " ").split()]
ROOT_URLCONF = "airlock_core.urls"
APPEND_SLASH = False
TIME_ZONE = "UTC"
USE_I18N = False
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
DATA_UPLOAD_MAX_MEMORY_SIZE = 32 << 20

AIRLOCK_PACKAGES = ["airlock_core", "evidence", "broker", "taxonomy", "calibration", "audit"]
INSTALLED_APPS = [
    *AIRLOCK_PACKAGES,
    "broker.plans",
    "airlock_core.console",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "airlock_core.operations.request_ids.identify_request",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["airlock_core.console.filters", "airlock_core.console.templatetags.tables"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "airlock_core.console.navigation.frame",
            ],
        },
    }
]
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        **{name: ["'none'"] for name in ("default-src", "base-uri", "frame-ancestors")},
        **{name: ["'self'"] for name in ("script-src", "style-src", "connect-src", "form-action")},
        "img-src": ["'self'", "data:"],
    }
}
CSRF_FAILURE_VIEW = "airlock_core.console.rendering.stale_form"
CSRF_COOKIE_HTTPONLY = True
DATA_UPLOAD_MAX_NUMBER_FIELDS = 20_000  # the tag editor has several for each tool
SESSION_COOKIE_AGE = env.int("AIRLOCK_SESSION_SECONDS", default=12 * 3600)
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "console_cacheentry",
        "OPTIONS": {"MAX_ENTRIES": 10**7},  # culling would forget failed sign-ins
    }
}

LOGIN_URL = ACCOUNT_LOGOUT_REDIRECT_URL = "account_login"
LOGIN_REDIRECT_URL = "/"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 12}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
ALLAUTH_TRUSTED_PROXY_COUNT = env.int("AIRLOCK_PROXIES", default=0)
ACCOUNT_ADAPTER = "airlock_core.console.adapters.Accounts"
ACCOUNT_SIGNUP_FIELDS = ["username*", "password1*", "password2*"]
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_SESSION_REMEMBER = True
MFA_ADAPTER = "airlock_core.console.adapters.SecondFactors"
MFA_TOTP_ISSUER = "Airlock"
MFA_TOTP_TOLERANCE = 1
SOCIALACCOUNT_ADAPTER = "airlock_core.console.adapters.SingleSignOn"
if AIRLOCK_OIDC_ISSUER:
    INSTALLED_APPS.append("allauth.socialaccount.providers.openid_connect")
    _identity_provider = {
        "provider_id": "sso",
        "name": env.str("AIRLOCK_OIDC_NAME", default="single sign-on"),
        "client_id": env.str("AIRLOCK_OIDC_CLIENT_ID"),
        "secret": env.str("AIRLOCK_OIDC_CLIENT_SECRET"),
        "settings": {"server_url": AIRLOCK_OIDC_ISSUER.rstrip("/"), "oauth_pkce_enabled": True},
    }
    SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [_identity_provider]}}

if in_production():
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = [r"^(healthz|readyz|metrics)$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

_database: dict[str, Any] = env.db_url_config(
    env.str("DATABASE_URL", default="") or f"sqlite:///{AIRLOCK_HOME / 'airlock.sqlite3'}"
)
if "sqlite" in _database["ENGINE"]:
    _database["ENGINE"] = "airlock_core.db.sqlite"
    if not env.str("DATABASE_URL", default=""):
        _database["NAME"] = str(Path(AIRLOCK_HOME, "airlock.sqlite3"))
    _database["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        # Without fullfsync, macOS leaves a commit in the drive's cache. Without a limit, the write-ahead log stays as
        # large as it grew during a backup.
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA fullfsync=ON; "
        f"PRAGMA secure_delete=ON; PRAGMA journal_size_limit={64 << 20}",
    }
else:
    _given = _database.get("OPTIONS", {})
    # A node that vanishes must not keep a lab's log locked for as long as TCP would wait. Keepalives end a silent
    # connection, and the user timeout ends one whose data is never acknowledged. Compiling a query takes longer than
    # any of ours runs.
    _session = (
        "-c tcp_keepalives_idle=10 -c tcp_keepalives_interval=5 -c tcp_keepalives_count=4 -c tcp_user_timeout=30000 "
        "-c jit=off"
    )
    _database["OPTIONS"] = {
        "connect_timeout": 5,
        "keepalives_idle": 10,
        "keepalives_interval": 5,
        "keepalives_count": 4,
        "tcp_user_timeout": 30_000,
        **_given,
        # Whoever gets a log's lock must then see what its last holder wrote, whatever the server's default is.
        "options": f"{_session} {_given.get('options', '')} -c default_transaction_isolation=read\\ committed",
    }
DATABASES = {"default": {**_database, "CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}}

CELERY_BROKER_URL = env.str("CELERY_BROKER_URL", default="")

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [],
    "DEFAULT_PERMISSION_CLASSES": [],
    "DEFAULT_RENDERER_CLASSES": ["airlock_core.api.media.JsonRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "airlock_core.api.media.AnyAccept",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "airlock_core.api.problems.handle_exception",
    "UNAUTHENTICATED_USER": None,
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Airlock",
    "DESCRIPTION": "Runs, calls, inventories, audits and signed reports. Errors are RFC 9457 problem documents.",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "APPEND_COMPONENTS": {"securitySchemes": {"bearer": {"type": "http", "scheme": "bearer"}}},
    "SECURITY": [{"bearer": []}],
    "POSTPROCESSING_HOOKS": [],
}
