"""What every package stands on: tenants, keys, settings, the `airlock` command and shared clients.

Start at `tenants/access.py` for who may see what, and at `cli.py` for the commands.
"""

from airlock_core.compatibility.finder import follow_moves

follow_moves()
