"""Pages for trace upload, logs and witnesses."""
