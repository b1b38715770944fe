"""What counts as an event, and finding it: event types, their versions, the monitor and blind review.

Start at `event_types/definitions.py` for event types, and at `monitor/scanner.py` for a scan.
"""

import airlock_core  # noqa: F401  (it keeps the import paths of earlier releases working)
