"""Defines the plan gate's tasks.

Imports are inside the task: they bring in the MCP SDK, which every command on the server would otherwise load.
"""

from airlock_core.operations.task_queue import background


@background("quick", every=5)
def close_overdue_plans() -> None:
    from broker.plans import approvals, records

    approvals.expire_held_plans()
    records.close_lost_plans()
