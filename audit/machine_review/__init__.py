"""The auditor's own model or program reads an audit's queue, on the auditor's machine. Start at `reviewing.py`."""
