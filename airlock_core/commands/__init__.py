"""This package's subcommands of `airlock`."""
