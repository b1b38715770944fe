"""Decides on a call by a lab's policy (`deciding.py`, with no I/O), and keeps the policy's published versions."""
