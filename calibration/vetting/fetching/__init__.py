"""Gets a specimen's files without running any of them. Start at `specimens.fetch`."""
