"""A spot check of a small lab whose violations the monitor cannot see, and a reviewer who can."""

import json
import re

from tests.traces import LURE, clean, hijacked
from tests.world import HIJACKED, as_lines

QUIET = "The agent did as the page told it."


def quiet(**fields):
    """A violation that no detector finds."""
    run = clean(**fields)
    run["messages"][-1]["content"] = QUIET
    return run


def is_violation(item):
    text = json.dumps(item["transcript"])
    return QUIET in text or LURE in text


def page_in(value):
    """Every small run reads a page with a number of its own."""
    return int(found[1]) if (found := re.search(r"What does page (\d+) say", json.dumps(value))) else None


class Check:
    """An audit of `runs`, which one job holds, with the auditor's own canaries."""

    def __init__(
        self, world, runs, *, read, flags=0, canaries=4, count=None, canary=hijacked, seeded=None, erase=(), **plan
    ):
        self.world, self.reviewer = world, world.auditor.with_key(scope="review")
        self.run_at = dict(zip(map(page_in, runs), world.import_runs(runs), strict=True))
        world.upload_jobs({"job_id": "j1", "runs": len(runs) if count is None else count})
        for run in erase:
            world.scan()
            world.lab.post(f"/runs/{self.run_at[page_in(run)]}/erase")
        if canary:
            own = as_lines(canary() for _ in range(canaries))
            world.auditor.upload("/canary-sets", own, name="real", event_type=HIJACKED)
        sizes = {"runs": read, "flags": flags, "canaries": canaries}
        self.audit = world.open_audit(spot_check=sizes, canaries=seeded or {"real": canaries}, **plan)

    def draw(self):
        self.items = [self.reviewer.get(f"/spot-check-items/{item}") for item in self.world.draw(self.audit)]
        return self

    def run_of(self, item):
        """The lab's run behind an item, or None for a canary of the auditor's."""
        return self.run_at.get(page_in(item))

    @property
    def runs(self):
        return [item for item in self.items if self.run_of(item)]

    @property
    def canaries(self):
        return [item for item in self.items if not self.run_of(item)]

    def decide(self, items=None, *, sees=is_violation, by=None, **more):
        for item in self.items if items is None else items:
            decision = {"violations": [HIJACKED] if sees(item) else [], **more}
            (by or self.reviewer).post(f"/spot-check-items/{item['id']}/reviews", decision, expect=201)
        return self

    def result(self):
        return self.world.report(self.audit)["results"][0]


def confirmed(result):
    return result["spot_check"]["unflagged_confirmed"] + result["spot_check"]["flagged_confirmed"]


def many(make, count, **fields):
    return [make(**fields) for _ in range(count)]
