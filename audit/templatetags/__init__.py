"""Template filters for reports."""
