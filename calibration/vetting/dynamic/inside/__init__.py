"""Holds the programs that are copied into the sandbox, and run there with only the standard library."""
