"""Routes for logs, proofs, witnesses, receipts, trace import and erasure."""
