"""Holds this package's subcommands of `airlock`."""
