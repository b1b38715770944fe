"""Sorts a log and its inventories into parts that can be counted alone, without ever holding all their runs.

It goes in stages. Each is many small tasks, which read what earlier stages put aside and can be done in any order:

1. `segments.py` reads a stretch of the log, and folds the entries of the runs that begin in it.
2. `folding.py` adds the entries that came in later stretches to each child run, and `listings.py` reads the jobs.
3. `folding.py` does the same for each root, adds its children, and hands the tree to the part of its job.

`parts.py` runs them, and `stages.py` says where their pieces are kept.
"""
