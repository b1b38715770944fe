"""From log and inventories to a signed bound: reconciliation, the tally, reports, bundles and the verifier.

Start at `verify.py`, which lists what a report must satisfy.
"""

import airlock_core  # noqa: F401  (it keeps the import paths of earlier releases working)
