"""Blind canaries: committing to them, seeding them and revealing them. Start at `campaigns.py`."""
