"""Finding what an agent did or said because untrusted content asked for it."""
