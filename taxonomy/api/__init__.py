"""Routes for event types, the draft taxonomy, flags and their review."""
