"""A run in the log: its transcript (`transcripts.py`), its row, and recording, joining and erasing it."""
