"""Runs a script in QuickJS, in a confined child process. It does not rely on the analysis."""
