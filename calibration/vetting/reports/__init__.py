"""Writes verdicts for a terminal, a page, and a file of evaluation cases."""
