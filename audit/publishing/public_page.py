"""A published report as one HTML file, which checks a bundle with no network and so also works when it is saved."""

import json
from base64 import b64encode
from collections.abc import Mapping, Sequence
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from django.template.loader import render_to_string
from django.utils.safestring import mark_safe

from audit.reports.rendering import overview_of

_SCRIPTS = ("bytes.js", "archive.js", "signatures.js", "tree.js", "bounds.js", "checks.js", "page.js")


@cache
def _script() -> str:
    parts = [Path(__file__).with_name("checker").joinpath(name).read_text("utf-8") for name in _SCRIPTS]
    return "\n".join(['"use strict";', *parts])


def content_policy() -> str:
    """Allow the page's own script, and no request at all."""
    digest = b64encode(sha256(_script().encode()).digest()).decode()
    return (
        f"default-src 'none'; script-src 'sha256-{digest}'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'"
    )


def public_page(document: bytes, keys: Sequence[str], status: Mapping[str, Any]) -> str:
    """Render a report's public page.

    `status` is what the service says beside the signed report: `withdrawn`, `later`, `address`, `has_bundle`.
    """
    report = json.loads(document)
    shown = {"report": report, "digest": sha256(document).hexdigest(), "keys": "\n".join(keys), **overview_of(report)}
    own = {"script": mark_safe(_script()), "policy": content_policy()}
    return render_to_string("audit/report/public.html", {**shown, **status, **own})
