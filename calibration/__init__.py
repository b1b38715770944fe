"""Measuring the safeguards: blind canaries for the monitor, probes for sandboxes, and vetting for tools.

Start at `canaries/campaigns.py` for how canaries are committed to, seeded and revealed.
"""

import airlock_core  # noqa: F401  (it keeps the import paths of earlier releases working)
