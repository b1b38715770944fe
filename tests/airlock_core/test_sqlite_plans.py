"""Work on a few runs takes SQLite no more steps in a large lab than in a small one."""

from django.db import connection

from evidence.log.rotation import verifier_keys
from taxonomy.scans.scanning import catch_up, current_monitor
from tests.traces import clean


def steps_of(work):
    steps = []
    connection.connection.set_progress_handler(lambda: steps.append(1), 10)
    try:
        work()
    finally:
        connection.connection.set_progress_handler(None, 0)
    return len(steps)


def steps_by_job(world, name):
    monitor, runs = current_monitor(world.lab.log.pk), []
    catch_up(monitor)
    jobs = {
        "import": lambda: runs.extend(world.import_runs([clean(id=f"{name}-{number}") for number in range(8)])),
        "scan": lambda: catch_up(monitor),
        "read a run": lambda: world.lab.get(f"/runs/{runs[0]}"),
        "list the log's keys": lambda: verifier_keys(world.lab.log),
    }
    return {job: steps_of(work) for job, work in jobs.items()}


def test_work_on_a_few_runs_does_not_grow_with_the_lab(world):
    small = steps_by_job(world, "first")
    world.import_clean(300)
    large = steps_by_job(world, "second")
    assert {job: (small[job], steps) for job, steps in large.items() if steps > 1.3 * small[job]} == {}
