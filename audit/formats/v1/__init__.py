"""Report format 1, which is frozen: the bundles in `tests/baseline/format-1` fail if a count or a word changes.

`ledger.py` reads the entries, `reconcile.py` sets runs against jobs, `tally.py` counts one event type, and
`document.py` puts the report together.
"""
