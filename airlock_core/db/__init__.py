"""What differs between SQLite and PostgreSQL, kept out of the rest of the code."""
