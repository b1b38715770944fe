"""News for the packages above. Each is sent inside the transaction that made it true."""

from django.dispatch import Signal

service_opened = Signal()
"""The database is migrated and the keys match it. Not sent in a transaction."""

service_restored = Signal()
"""A backup was loaded. Not sent in a transaction."""

organisation_admitted = Signal()
"""`organisation`"""

engagement_changed = Signal()
"""`engagement`, `actor`: it began, or it ended."""

credential_changed = Signal()
"""`organisation`, `facts`: an API key or a member was added, changed or removed."""
