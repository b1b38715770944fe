"""Takes one tool call from request to answer. Start at `placing.py`."""
