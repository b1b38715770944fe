"""Makes the digests by which an import recognises what is already stored."""

import hmac
import json
from typing import Any

from django.conf import settings

from evidence.models import Log


def keyed(log: Log, *parts: Any) -> str:
    """Return a keyed digest of the parts, so that what stays after an erasure cannot confirm a guess at the content."""
    text = json.dumps([log.name, *parts], sort_keys=True)
    return hmac.digest(settings.SECRET_KEY.encode(), text.encode(), "sha256").hex()
