"""Holds the egress gate: an MCP server through which an agent can look things up on one domain, and do nothing else.

Start at `gate.py`. What may leave is decided in `screening.py`, and where it may go in `confinement.py`.
Nothing here needs Django.
"""
