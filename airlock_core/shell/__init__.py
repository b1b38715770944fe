"""What a shell command would do, worked out from its text alone. Nothing here runs a command or opens a file.

Start with `Session.run` in `session.py`. It gives the `Effect`s of `effects.py`.
"""
