"""What an agent may do: runs, budgets, tools, credentials, policy, calls and holds.

Start at `calls.py`, which takes one call from request to answer.
"""
