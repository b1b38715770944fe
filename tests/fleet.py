"""The deployed topology as plain processes: two web nodes, two workers and a scheduler, on PostgreSQL and Redis."""

from contextlib import contextmanager

from tests.servers import Service

PARTS = (
    ("--only", "web"),
    ("--only", "web"),
    ("--only", "worker", "--queue", "quick", "--queue", "audits"),
    ("--only", "worker", "--queue", "bulk", "--queue", "audits"),
    ("--only", "scheduler"),
)


@contextmanager
def fleet(folder, database_url, redis_url, **env):
    with Service(folder, DATABASE_URL=database_url, CELERY_BROKER_URL=redis_url, **env) as service:
        for node in [service.start(*part, wait=False) for part in PARTS]:
            node.wait()
        yield service
