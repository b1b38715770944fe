"""Budgets of runs and labs: what is left, and charging it. Start at `charging.py`."""
