"""Detectors that stand beside a taxonomy's own: one learnt from reviewed runs, or one behind an HTTP endpoint.

Each is a JSON document, which `documents.py` reads. `training.py` makes a learnt one.
"""
