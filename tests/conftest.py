import os
import re
from contextlib import ExitStack

import pytest
from django.conf import settings
from django.core.signals import request_finished, request_started
from hypothesis import settings as hypothesis_settings

from airlock_core import clock
from tests.servers import SERVICE_ROLE, PostgreSQL, Service, redis_server
from tests.support import NO_SHARED_DATA
from tests.tool_servers import http_server

ON_POSTGRESQL = os.environ.get("AIRLOCK_TEST_DATABASE") == "postgresql"

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")

_ON_SQLITE_ALONE = (
    "tests/agents/",
    "tests/airlock_core/test_limits.py",
    "tests/airlock_core/test_serving.py::test_serve_restarts",
    "tests/airlock_core/test_serving.py::test_taken_port",
    "tests/airlock_core/test_sqlite_plans.py",
    "tests/audit/spot_checks/test_blindness.py",
    "tests/audit/spot_checks/test_machine_review.py",
    "tests/audit/test_cheating_labs.py",
    "tests/audit/test_counting_rules.py",
    "tests/audit/test_what_a_lab_controls.py",
    "tests/broker/egress/",
    "tests/broker/model_calls/test_local_calls.py",
    "tests/broker/model_calls/test_long_waits_and_kills.py",
    "tests/broker/test_mcp.py",
    "tests/broker/test_tool_sessions.py",
    "tests/calibration/test_run_command.py",
    "tests/console/test_plain_dealing.py",
    "tests/console/test_roles.py",
    "tests/test_guides.py",
)
"""These test SQLite itself, or are slow and mainly test something other than the database, as browser tests do."""


def pytest_make_parametrize_id(config, val, argname):
    """Name a case by its value only if that is a few plain words or a small number, and else by its position.

    Any other value may hold a time, chance or bytes, and the workers must all collect the same ids.
    """
    if isinstance(val, str) and re.fullmatch(r"[A-Za-z][A-Za-z ./:_-]{0,79}", val):
        return val
    if val is None or (isinstance(val, int) and abs(val) < 10_000):
        return str(val)
    return argname


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    if not ON_POSTGRESQL:
        items[:] = [item for item in items if not item.get_closest_marker("postgresql_only")]
    for item in items:
        uses_database = {"db", "backing"} & set(item.fixturenames) or item.get_closest_marker("django_db")
        runs_once = "visitors" in item.fixturenames or item.nodeid.startswith(_ON_SQLITE_ALONE)
        if uses_database and not runs_once:
            item.add_marker(pytest.mark.database)
        if "service" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("service"))
    # Files whose tests start a service go first, so that no worker ends up alone with a slow one.
    slow_files = {item.path for item in items if {"backing", "chromium"} & set(item.fixturenames)}
    items.sort(key=lambda item: item.path not in slow_files)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    return _fail_if_skipped_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _fail_if_skipped_in_ci((yield))


def _fail_if_skipped_in_ci(report):
    if report.skipped and os.environ.get("CI") and NO_SHARED_DATA not in str(report.longrepr):
        report.outcome, report.longrepr = "failed", f"In CI a skip fails: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def postgresql():
    with PostgreSQL() as server:
        yield server


@pytest.fixture(scope="session")
def django_db_modify_db_settings(request):
    if ON_POSTGRESQL:
        settings.DATABASES["default"]["PORT"] = request.getfixturevalue("postgresql").port


@pytest.fixture(scope="session")
def django_db_setup(django_db_setup, django_db_blocker):
    """On PostgreSQL each request is served as a deployment's is: by a role that row security binds."""
    if ON_POSTGRESQL:
        from airlock_core.db import roles, sql

        with django_db_blocker.unblock():
            roles.grant_service_rights(SERVICE_ROLE)
        request_started.connect(lambda **_: sql.execute(f"SET ROLE {SERVICE_ROLE}"), weak=False)
        request_finished.connect(lambda **_: sql.execute("RESET ROLE"), weak=False)


@pytest.fixture(scope="session")
def backing(request):
    """Gives the settings for a new service: none on SQLite, or a database and a Redis of its own."""
    with ExitStack() as running:

        def new():
            if not ON_POSTGRESQL:
                return {}
            database = request.getfixturevalue("postgresql").new_database()
            return {"DATABASE_URL": database, "CELERY_BROKER_URL": running.enter_context(redis_server())}

        if ON_POSTGRESQL:
            request.getfixturevalue("postgresql")
        yield new


@pytest.fixture(scope="session")
def service(tmp_path_factory, backing):
    """`airlock serve`, and a second web process beside it. Tests share it, each with tenants of its own."""
    from tests.stdio_server import CONFIGURATION

    terms = {"AIRLOCK_UPSTREAM_SECONDS": "8", "AIRLOCK_STDIO_SERVERS": CONFIGURATION, "AIRLOCK_LOG_LEVEL": "info"}
    with Service(tmp_path_factory.mktemp("service"), **backing(), **terms) as running:
        nodes = [running.start(wait=False), running.start("--only", "web", wait=False)]
        for node in nodes:
            node.wait()
        yield running


@pytest.fixture
def own_service(tmp_path, backing):
    """A service that a test may break. It is not started."""
    with Service(tmp_path, **backing()) as unstarted:
        yield unstarted


@pytest.fixture
def world(db, tmp_path_factory, monkeypatch):
    from tests.world import World

    monkeypatch.setenv("AIRLOCK_ALLOW_PRIVATE_UPSTREAMS", "127.0.0.1")
    return World(tmp_path_factory.mktemp("world"))


@pytest.fixture
def upstream():
    with http_server() as server:
        yield server


@pytest.fixture
def travel(monkeypatch):
    """Gives a function that sets the clock so many milliseconds ahead of the real one."""
    real = clock.now

    def ahead(milliseconds):
        monkeypatch.setattr(clock, "now", lambda: real() + milliseconds)

    return ahead
