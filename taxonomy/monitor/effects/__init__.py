"""Reads a run by its effects: what its commands and file tools do, who set its task, and where it reports.

An event type with `reading: effects` is scanned through `ParsedRun` (`parsed_runs.py`). Each class here extends the
one that reads a run by its words, which older taxonomies still use.
"""
