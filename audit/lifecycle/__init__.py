"""An audit's life from its opening to its report. Start at `audits.py`."""
