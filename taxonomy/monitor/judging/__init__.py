"""A model as judge of all event types at once (`types_judge.py`), within its settings and a cap on tokens."""
