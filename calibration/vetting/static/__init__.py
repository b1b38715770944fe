"""Reads a specimen's code and its instructions to agents. Start at `stage.examine`."""
