"""The model gateway: agents' requests to models pass through here, within a budget and onto the log.

Start at `turns.py`, which takes one request to its answer.
"""
