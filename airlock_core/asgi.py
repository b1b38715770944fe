"""The web application. Agents' calls are routed ahead of Django, whose middleware costs as much as a whole call."""

import gc
import tempfile
from collections.abc import Iterable
from typing import Any

from a2wsgi import WSGIMiddleware
from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver
from django.utils.module_loading import import_string

from airlock_core import wiring
from airlock_core.operations.startup import load_django

load_django()

from airlock_core.api.media import MAX_JSON_BYTES, MAX_UPLOAD_BYTES  # noqa: E402
from airlock_core.api.problems import problem_response  # noqa: E402
from airlock_core.errors import TooLarge  # noqa: E402
from airlock_core.tenants.turns import THREADS, TakingTurns  # noqa: E402

_django = get_wsgi_application()
get_resolver().url_patterns  # noqa: B018  (load the routes now, not in the first request)


def _within_limits(environ: Any, start_response: Any) -> Iterable[bytes]:
    """Refuse a huge body before reading it, and give a chunked one the length that Django needs."""
    limit, length = MAX_UPLOAD_BYTES, environ.get("CONTENT_LENGTH", "")
    if not length and "chunked" in environ.get("HTTP_TRANSFER_ENCODING", "").lower():
        limit, spool = MAX_JSON_BYTES, tempfile.SpooledTemporaryFile(1 << 20)  # noqa: SIM115
        while spool.tell() <= limit and (chunk := environ["wsgi.input"].read(1 << 16)):
            spool.write(chunk)
        length = environ["CONTENT_LENGTH"] = str(spool.tell())
        spool.seek(0)
        environ["wsgi.input"] = spool
    if length.isdigit() and int(length) > limit:
        refusal = problem_response(TooLarge(f"The body is over the limit of {limit >> 20} MiB."))
        start_response("413 Content Too Large", [*refusal.items(), ("Connection", "close")])
        return refusal
    return _django(environ, start_response)


application = import_string(wiring.AGENT_GATEWAY)(TakingTurns(WSGIMiddleware(_within_limits, workers=THREADS)))

gc.freeze()  # what was imported lives for good, so the collector need not keep looking at it
