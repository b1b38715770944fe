"""Organisations and their keys, what each may see (`access.py`), and each one's fair share of the service."""
