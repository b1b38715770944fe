"""An audit's spot check on the service: fixing its runs, drawing it, and keeping what it confirmed.

`taxonomy/review/spot_queue.py` is where it is read, and `audit/formats/v2/` where it is counted and verified.
"""
