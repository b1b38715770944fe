"""Reaching tool servers: one module for each kind. Start at `forwarding.py`."""
