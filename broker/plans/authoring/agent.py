"""Holds a reference agent, which reads the run's declarations, has a model write a plan, submits it and waits for the
outcome.
"""

import time
from collections.abc import Sequence
from typing import Any

from airlock_core.client import Client, Refused
from broker.plans.authoring.advice import Adviser


def carry_out(lab: Client, intent: str, tools: Sequence[str], *, wait: float) -> dict[str, Any]:
    """Have a model write a plan for the intent, and run it.

    The model never sees a tool's result, so nothing that the plan reads can instruct it.
    """
    with lab.run(task=intent, tools=tools) as run:

        def submit(script: str) -> dict[str, Any]:
            try:
                return Client(lab.url, run.token).post("/plans", {"script": script, "intent": intent})
            except Refused as refusal:
                if "reasons" not in refusal.document:
                    raise
                return dict(refusal.document)

        declarations = Client(lab.url, run.token).get("/plans/declarations")["declarations"]
        answer, deadline = Adviser().draft(intent, declarations, submit), time.monotonic() + wait
        while answer["state"] == "running" or (answer["state"] == "held" and time.monotonic() < deadline):
            answer = {key: value for key, value in answer.items() if key not in ("code", "detail")}
            answer |= Client(lab.url, run.token).get(f"/plans/{answer['id']}", wait=5)
        return answer
