"""From counts to an upper bound on the rate of violations. Pure: no Django and no I/O. Start at `methods.py`."""
