"""The web console's frame (start at `routing.py`), and people: sign-in, invitations and memberships."""
