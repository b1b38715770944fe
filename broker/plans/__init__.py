"""Holds the plan gate: an agent's whole plan is judged before any of it runs.

Start at `judging/deciding.py`. It reads a script (`language/`), follows its data (`flow/`) and applies the policy, with
no Django and no I/O. `submission.py` logs the decision, and `execution.py` runs a passed plan in `engine/`.
"""
