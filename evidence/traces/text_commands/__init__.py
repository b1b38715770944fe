"""Reads agents that write their commands as text and get the output as a user's message. Start at `turns.py`."""
