"""What row security costs on PostgreSQL: the same work in turn, as the tables' owner with no wall and behind it.

python benchmarks/row_security.py [RUNS]
"""

import sys
from contextlib import nullcontext
from statistics import median
from unittest import mock

from console_pages import lab_with
from harness import backing, open_in_this_process, seconds

from tests.servers import SERVICE_ROLE, as_owner

REPEATS = 31


def kinds_of_work(runs, folder):
    from airlock_core.models import Organisation
    from airlock_core.tenants.api_keys import create_key
    from evidence.formats.headers import Kind
    from evidence.log.appending import appending
    from tests.world import Party, World

    lab_with("other", runs, folder)
    browser, lab = lab_with("lab", runs, folder), Organisation.objects.get(slug="lab")
    world = World(folder)
    world.lab = Party("lab", create_key(lab, name="benchmark", role="admin")[1])
    world.add_tools(add=[])
    run = world.start_run()

    def bulk():
        with appending(lab.log.pk) as log:
            for _ in range(2000):
                log.append(Kind.RETENTION_SET, {}, payload="x" * 200)

    return {
        "GET /runs/{id}": lambda: world.lab.get(f"/runs/{run['id']}"),
        "GET /runs": lambda: world.lab.get("/runs"),
        "The page of flagged runs": lambda: browser.get("/runs?flag=*"),
        "A call's two transactions": lambda: world.call(run, "office.add"),
        "Appending 2,000 entries": bulk,
    }


def main(runs="100000"):
    with backing("postgresql") as (folder, env):
        own = {"DATABASE_URL": as_owner(env["DATABASE_URL"]), "AIRLOCK_ALLOW_PRIVATE_UPSTREAMS": "127.0.0.1"}
        open_in_this_process(folder, own)
        from airlock_core.db import sql

        works = kinds_of_work(int(runs), folder)
        sql.execute("ANALYZE")
        for name, work in works.items():
            without, behind = [], []
            for _ in range(REPEATS):
                sql.execute("RESET ROLE")
                with mock.patch("evidence.log.row_security.confined_to", nullcontext):
                    without.append(seconds(work))
                sql.execute(f"SET ROLE {SERVICE_ROLE}")
                behind.append(seconds(work))
            bare, walled = median(without) * 1000, median(behind) * 1000
            print(f"{name}: {bare:.1f} ms without, {walled:.1f} ms behind it, {walled / bare:.2f} times")


if __name__ == "__main__":
    main(*sys.argv[1:])
