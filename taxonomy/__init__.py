"""What counts as an event, and finding it: event types, their versions, the monitor and blind review.

Start at `definitions.py` for event types, and at `monitor/scanner.py` for a scan.
"""
