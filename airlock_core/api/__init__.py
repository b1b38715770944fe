"""The HTTP API's frame (start at `routing.py`), and the routes for organisations, keys and engagements."""
