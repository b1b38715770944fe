"""Auditors' and staff's own detectors on the service: keeping them, and learning one from finished reviews."""
