"""The record: one append-only, hash-chained, Merkle-signed log per lab, and the transcripts read from it.

Start at `appending.py` for how entries are written, and at `transcripts.py` for what a run looks like.
"""
