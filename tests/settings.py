"""The service's own settings, on a scratch data folder. AIRLOCK_TEST_DATABASE=postgresql runs the suite on that."""

import atexit
import os
import shutil
import tempfile

for name in [name for name in os.environ if name.startswith("AIRLOCK_") and name != "AIRLOCK_TEST_DATABASE"]:
    del os.environ[name]
os.environ.pop("CELERY_BROKER_URL", None)
os.environ["AIRLOCK_HOME"] = tempfile.mkdtemp(prefix="airlock-test-")
atexit.register(shutil.rmtree, os.environ["AIRLOCK_HOME"], ignore_errors=True)
on_postgresql = os.environ.get("AIRLOCK_TEST_DATABASE") == "postgresql"
os.environ["DATABASE_URL"] = "postgres://airlock@127.0.0.1/postgres" if on_postgresql else ""

from airlock_core.settings import *  # noqa: E402, F403

del os.environ["DATABASE_URL"]
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # or each test client would index every static file before its first request
