"""Measuring the safeguards: blind canaries for the monitor, probes for sandboxes, and vetting for tools.

Start at `campaigns.py` for how canaries are committed to, seeded and revealed.
"""
