"""Installing and running a specimen in the sandbox, and reading what it did. Start at `stage.examine`."""
