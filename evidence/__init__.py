"""The record: one append-only, hash-chained, Merkle-signed log per lab, and the transcripts read from it.

Start at `log/appending.py` for how entries are written, and at `runs/transcripts.py` for what a run looks like.
"""

import airlock_core  # noqa: F401  (it keeps the import paths of earlier releases working)
