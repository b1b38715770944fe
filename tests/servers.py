"""Real parts on loopback: PostgreSQL, Redis, and `airlock serve` itself. The benchmarks use them too."""

import glob
import json
import os
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import psycopg

from airlock_core.client import Client
from tests.support import airlock, free_port, program


def eventually(check, seconds=90):
    """The first true answer of `check`. The time is a limit on waiting, and asserts nothing about speed."""
    deadline = time.monotonic() + seconds
    while not (answer := check()):
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(0.1)
    return answer


class PostgreSQL:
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

    def new_database(self):
        name = f"airlock_{secrets.token_hex(4)}"
        self.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)


@contextmanager
def redis_server():
    import redis

    port = free_port()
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
            process.terminate()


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
