"""Governs what an agent may do: runs, budgets, tools, credentials, policy, calls and holds.

Start at `calls/placing.py`, which takes one call from request to answer.
"""

import airlock_core  # noqa: F401  (it keeps the import paths of earlier releases working)
