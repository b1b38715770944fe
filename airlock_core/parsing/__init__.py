"""Reads input from outside within limits: archives, text, JSON, YAML and labels."""
