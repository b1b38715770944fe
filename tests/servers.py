"""Real parts on loopback: PostgreSQL, Redis, and `airlock serve` itself. The benchmarks use them too."""

import glob
import json
import os
import secrets
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path

import psycopg

from airlock_core.client import Client
from tests.support import airlock, free_port, program

SERVICE_ROLE = "service"


def eventually(check, seconds=90):
    """The first true answer of `check`. The time is a limit on waiting, and asserts nothing about speed."""
    deadline = time.monotonic() + seconds
    while not (answer := check()):
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(0.1)
    return answer


def migrate(database_url, *then):
    """Tables with no row, and so bound to no keys. Copying them is quicker than migrating for each service."""
    steps = (
        "import django.core.management as m",
        "from airlock_core.operations.startup import load_django",
        "load_django()",
    )
    script = "; ".join((*steps, "m.call_command('migrate', verbosity=0, skip_checks=True)", *then))
    with tempfile.TemporaryDirectory() as home:
        env = {"AIRLOCK_HOME": home, "DATABASE_URL": database_url, "DJANGO_SETTINGS_MODULE": "airlock_core.settings"}
        subprocess.run([sys.executable, "-c", script], env={**os.environ, **env}, check=True, stdout=subprocess.DEVNULL)


@cache
def migrated_sqlite():
    with tempfile.TemporaryDirectory() as folder:
        migrate(f"sqlite:///{folder}/db")
        with closing(sqlite3.connect(f"{folder}/db")) as connection:
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        return Path(folder, "db").read_bytes()


def as_owner(database_url):
    return database_url.replace(f"//{SERVICE_ROLE}@", "//airlock@")


class PostgreSQL:
    template = None

    def __init__(self, *, durable=False):
        self.programs = (
            Path(program("initdb", *sorted(glob.glob("/usr/lib/postgresql/*/bin/initdb"))[::-1])).resolve().parent
        )
        self.folder, self.port, self.durable = tempfile.mkdtemp(prefix="airlock-pg-"), free_port(), durable
        self.as_user = {"user": "nobody", "cwd": "/"} if os.geteuid() == 0 else {}
        if self.as_user:
            shutil.chown(self.folder, "nobody")
        options = ["-D", self.folder, "-U", "airlock", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"]
        subprocess.run([self.programs / "initdb", *options], check=True, capture_output=True, **self.as_user)

    def start(self):
        options = ["-p", str(self.port), "-h", "127.0.0.1", "-k", "", "-c", "max_connections=300"]
        command = [self.programs / "postgres", "-D", self.folder, *options, *([] if self.durable else ["-F"])]
        self.process = subprocess.Popen(command, stderr=subprocess.DEVNULL, **self.as_user)
        eventually(self._answers)

    def _answers(self):
        try:
            return self.execute("SELECT 1")
        except psycopg.OperationalError:
            return False

    def stop(self):
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()

    def execute(self, statement, database="postgres"):
        with psycopg.connect(self.url(database), autocommit=True) as connection:
            return connection.execute(statement)

    def url(self, database, user="airlock"):
        return f"postgres://{user}@127.0.0.1:{self.port}/{database}"

    def empty_database(self):
        """Its owner's URL."""
        name = f"airlock_{secrets.token_hex(4)}"
        self.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def new_database(self, user=SERVICE_ROLE):
        """One that is migrated, for the role that a deployment runs as: it owns nothing, and row security binds it."""
        if not self.template:
            self.template = self.empty_database()
            migrate(self.template, "from airlock_core.db import roles", f"roles.grant_service_rights({SERVICE_ROLE!r})")
        name = f"airlock_{secrets.token_hex(4)}"
        self.execute(f"CREATE DATABASE {name} TEMPLATE {self.template.rpartition('/')[2]}")
        return self.url(name, user)

    def __enter__(self):
        self.start()
        self.execute(f"CREATE ROLE {SERVICE_ROLE} LOGIN")
        return self

    def __exit__(self, *exception):
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)


@contextmanager
def redis_server(port=None):
    import redis

    port = port or free_port()
    command = [program("redis-server"), "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:

        def answers():
            try:
                return redis.Redis("127.0.0.1", port).ping()
            except redis.ConnectionError:
                return False

        try:
            eventually(answers)
            yield f"redis://127.0.0.1:{port}/0"
        finally:
            process.kill()


class Node:
    """One `airlock serve`, whole or `--only` a part."""

    def __init__(self, service, *options, **popen):
        self.service, self.options, self.popen, self.port = service, options, popen, free_port()
        self.url = f"http://127.0.0.1:{self.port}"

    def start(self, wait=True):
        command = [sys.executable, "-m", "airlock_core", "serve", "--port", str(self.port), *self.options]
        with self.service.output.open("ab") as output:
            environment = {**os.environ, **self.service.env}
            self.process = subprocess.Popen(command, env=environment, stdout=output, stderr=output, **self.popen)
        if wait:
            self.wait()
        return self

    def wait(self):
        if not {"worker", "scheduler"} & set(self.options):
            eventually(self.answers)

    def answers(self):
        assert self.process.poll() is None, self.service.output.read_text()
        try:
            return urllib.request.urlopen(f"{self.url}/readyz", timeout=30).status == 200
        except OSError:
            return False

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.process.wait(60)


class Service:
    """A data folder with its settings, the nodes that run on it, and its consortium."""

    def __init__(self, folder, **env):
        self.home, self.output, self.nodes = Path(folder, "home"), Path(folder, "output.log"), []
        self.env = {
            **{"AIRLOCK_HOME": str(self.home), "DATABASE_URL": "", "CELERY_BROKER_URL": ""},
            **{
                "DJANGO_SETTINGS_MODULE": "airlock_core.settings",
                "AIRLOCK_ALLOW_PRIVATE_UPSTREAMS": "127.0.0.1",
                **env,
            },
        }
        if not self.env["DATABASE_URL"] and not self.home.exists():
            self.home.mkdir(mode=0o700)
            (self.home / "airlock.sqlite3").write_bytes(migrated_sqlite())
        added = self.command("org", "add", f"staff-{secrets.token_hex(2)}", "--kind", "consortium", "--json")
        assert added.returncode == 0, added.stderr
        self.staff_key = json.loads(added.stdout)["api_key"]

    def command(self, *arguments, party=None, **options):
        as_party = {"AIRLOCK_URL": party.url, "AIRLOCK_API_KEY": party.api_key} if party else {}
        return airlock(*arguments, env={**self.env, **as_party, **options.pop("env", {})}, **options)

    def start(self, *options, wait=True, **popen):
        self.nodes.append(node := Node(self, *options, **popen))
        return node.start(wait)

    @property
    def url(self):
        return self.nodes[0].url

    @property
    def staff(self):
        return Client(self.url, self.staff_key)

    def admit(self, kind):
        slug = f"{kind}-{secrets.token_hex(3)}"
        party = Client(self.url, self.staff.post("/organisations", {"slug": slug, "kind": kind})["api_key"])
        party.slug = slug
        return party

    def parties(self):
        """A lab, with an engaged provider and auditor."""
        lab, provider, auditor = map(self.admit, ("lab", "provider", "auditor"))
        self.staff.post("/engagements", {"lab": lab.slug, "auditor": auditor.slug, "access": "evidence"})
        self.staff.post("/engagements", {"lab": lab.slug, "provider": provider.slug, "accounts": ["research"]})
        return lab, provider, auditor

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        running = [node.process for node in self.nodes if node.process.poll() is None]
        for process in running:
            process.terminate()
        for process in running:
            try:
                process.wait(20)
            except subprocess.TimeoutExpired:
                process.kill()
