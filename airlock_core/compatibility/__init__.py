"""Keeps programs working that were written against an earlier release.

`moves.py` is the one table of what moved or was renamed, and `finder.py` makes Python's imports follow it. What no
feature uses any more is kept in `retired/`.
"""
