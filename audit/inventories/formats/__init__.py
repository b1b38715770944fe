"""Holds one file for each kind of inventory. `audit.inventories.reading` chooses between them by content.

`delimited`, `excel`, `parquet` and `json_files` turn bytes into tables or records; the others turn those into jobs.
"""
