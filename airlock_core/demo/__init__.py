"""`airlock demo`: all four parties, played through the HTTP API. Start at `story.py`."""
