"""Holds a boundary check's result: its JSON, how it is shown, the policies that it is held to, and its upload."""
