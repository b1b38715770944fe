"""The taxonomy as data: its definitions (`definitions.py`), its drafts and its published versions."""
