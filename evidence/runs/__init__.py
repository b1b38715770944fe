"""Keeps a run in the log: its transcript (`transcripts.py`), its row, and how it is recorded, joined and erased."""
