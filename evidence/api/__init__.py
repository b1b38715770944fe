"""Holds the routes for logs, proofs, witnesses, receipts, trace import and erasure."""
