"""Functions and classes that a release offered, and that no feature uses any more. Only `moves.py` leads here."""
