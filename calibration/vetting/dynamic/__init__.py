"""Installs and runs a specimen in the sandbox, and reads what it did. Start at `stage.examine`."""
