"""Settings as a deployment gives them, each read by a process of its own."""

import os
import subprocess
import sys

import pytest

from tests.servers import eventually
from tests.support import free_port, program

CONNECT_TO_QUEUE = """
from airlock_core.operations.task_queue import app
app.connection_for_write().ensure_connection(max_retries=0)
"""


def in_django(code, home, **settings):
    env = {**os.environ, "DJANGO_SETTINGS_MODULE": "airlock_core.settings", "AIRLOCK_HOME": str(home), **settings}
    code = f"import django\ndjango.setup()\n{code}"
    return subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("hosts", ["a.example,b.example", "a.example, b.example", "a.example b.example"])
def test_hosts_are_read_as_caddy_or_django_would_write_them(settings, hosts):
    code = "print(*django.conf.settings.ALLOWED_HOSTS[-2:], sep='|')"
    assert in_django(code, settings.AIRLOCK_HOME, AIRLOCK_HOSTS=hosts).stdout == "a.example|b.example\n"


def test_postgresql_gives_up_on_a_lost_node_in_half_a_minute(settings, postgresql):
    code = """
with django.db.connection.cursor() as cursor:
    print(cursor.execute("SHOW tcp_user_timeout").fetchone()[0])
"""
    assert in_django(code, settings.AIRLOCK_HOME, DATABASE_URL=postgresql.url("postgres")).stdout == "30000\n"


@pytest.fixture
def redis_over_tls(tmp_path):
    """Its URL, and the certificate that it signed for itself."""
    certificate, key, port = tmp_path / "certificate.pem", tmp_path / "key.pem", free_port()
    subject = ["-subj", "/CN=queue", "-addext", "subjectAltName=IP:127.0.0.1"]
    files = ["-out", certificate, "-keyout", key]
    subprocess.run([program("openssl"), "req", "-x509", "-newkey", "rsa:2048", "-nodes", *subject, *files], check=True)
    tls = ["--tls-port", str(port), "--tls-cert-file", certificate, "--tls-key-file", key, "--tls-auth-clients", "no"]
    command = [program("redis-server"), "--bind", "127.0.0.1", "--port", "0", "--save", "", *tls]
    with (tmp_path / "redis.log").open("w") as log, subprocess.Popen(command, stdout=log) as process:
        try:
            eventually(lambda: "Ready to accept" in (tmp_path / "redis.log").read_text())
            yield f"rediss://127.0.0.1:{port}/0", certificate
        finally:
            process.kill()


def test_queue_is_refused_unless_its_certificate_is_trusted(settings, redis_over_tls):
    url, certificate = redis_over_tls
    refused = in_django(CONNECT_TO_QUEUE, settings.AIRLOCK_HOME, CELERY_BROKER_URL=url)
    assert "certificate verify failed" in refused.stderr
    trusted = in_django(CONNECT_TO_QUEUE, settings.AIRLOCK_HOME, CELERY_BROKER_URL=f"{url}?ssl_ca_certs={certificate}")
    assert trusted.returncode == 0, trusted.stderr
