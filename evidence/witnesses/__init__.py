"""Witnessing a log: the service's side (`cosignatures.py`), and the witness's own (`observer.py`)."""
