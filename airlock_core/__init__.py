"""What every package stands on: tenants, keys, settings, the `airlock` command and shared clients.

Start at `access.py` for who may see what, and at `cli.py` for the commands.
"""
