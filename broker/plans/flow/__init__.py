"""Finds which tool results can reach which tool calls. Start at `interpreter.py`."""
