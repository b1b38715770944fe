"""The tally: from log entries and inventory slices to counts. Pure, and shared by the report builder and the verifier.

`ledger.py` reads the entries, `reconcile.py` sets runs against jobs, and `tally.py` counts one event type.
"""
