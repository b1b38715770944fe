"""The log in the database: writing it (`appending.py`), reading it, signing it, and checking it."""
