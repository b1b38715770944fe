"""Brokered runs: registering and ending them (`lifecycle.py`), their tokens, and playing a canary's script as one."""
