"""Takes a lab's trace files into its log. Start at `storing.py`."""
