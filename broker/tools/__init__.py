"""Keeps a lab's tool servers: their registry, credentials, discovery and schemas. Start at `registry.py`."""
