"""Holds the agents' way in: `/mcp` and the routes that take a run token. Start at `application.py`."""
