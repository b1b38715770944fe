"""Finding a lab's runs and flags, and summing up a period.

`indexing.py` keeps an index that follows the log, `searching.py` reads it, and `summaries.py` counts from it.
"""
