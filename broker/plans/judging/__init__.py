"""Decides on a whole plan, with no Django and no I/O. Start at `deciding.py`."""
