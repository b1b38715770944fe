"""Secrets at rest: the service's keys (`keyring.py`), encryption under them, and encrypted files in the database."""
