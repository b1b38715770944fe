"""The plan gate."""
