"""The monitor's declared versions. An audit pins one, and can be scanned only by a release that still runs it.

Whatever changes the result of a scan needs a new version. `tests/taxonomy/monitor/test_stored_scans.py` checks that.
"""

FIRST_VERSION = "8bbceb81acfc9e86"
MONITOR_VERSION = "2"

RUNNABLE_VERSIONS = frozenset({FIRST_VERSION, MONITOR_VERSION})
"""For a taxonomy that one of these versions could read, this release gives the results that the version gave."""
