"""Holds the pages for trace upload, logs and witnesses."""
