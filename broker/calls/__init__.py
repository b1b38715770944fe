"""One tool call from request to answer. Start at `placing.py`."""
