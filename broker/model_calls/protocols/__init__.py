"""The three protocols that the gateway speaks, with no I/O. `base.py` says what each must provide."""
