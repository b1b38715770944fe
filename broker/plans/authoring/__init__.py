"""Helps a model to write a plan: the tools' declarations, a model's advice, and a reference agent."""
