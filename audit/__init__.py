"""From log and inventories to a signed bound: reconciliation, the tally, reports, bundles and the verifier.

Start at `verify.py`, which lists what a report must satisfy.
"""
