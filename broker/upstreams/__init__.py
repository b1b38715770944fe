"""Reaches tool servers: one module for each kind. Start at `forwarding.py`."""
