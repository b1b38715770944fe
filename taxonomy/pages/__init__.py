"""Pages for event types, the draft taxonomy and blind review."""
