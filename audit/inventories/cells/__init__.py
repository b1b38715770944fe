"""Reads one cell of an inventory: a time, a count or a name."""
