"""Registers and ends brokered runs (`lifecycle.py`), issues their tokens, and plays a canary's script as one."""
