"""Keeps the budgets of runs and labs, and charges them. Start at `charging.py`."""
