"""A built report's files as HTTP responses, for the API and the pages."""

from django.http import StreamingHttpResponse
from django.template.loader import render_to_string

from airlock_core.crypto import blobs
from airlock_core.errors import Conflict
from audit.models import Report

FORMS = {
    "json": ("document", "application/json"),
    "html": ("page", "text/html; charset=utf-8"),
    "csv": ("table", "text/csv; charset=utf-8"),
    "zip": ("bundle", "application/zip"),
}


def download(report: Report, form: str) -> StreamingHttpResponse | None:
    """Give None until it is built. A withdrawn version's page says so; its other files are signed or for programs."""
    if report.error:
        raise Conflict(report.error, code="report-failed")
    column, content_type = FORMS[form]
    if (blob := getattr(report, column)) is None:
        return None
    name = f"{report.audit.log.name}-{report.audit_id[:8]}-v{report.version}.{form}"
    headers = {
        "Content-Length": str(blob.size),
        "ETag": f'"{blob.sha256}"',
        "Content-Disposition": f'{"attachment" if form in ("csv", "zip") else "inline"}; filename="{name}"',
        "Content-Security-Policy": (
            "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"
        ),
        **({"Airlock-Withdrawn": "true"} if report.withdrawn else {}),
    }
    if report.withdrawn and form == "html":
        banner = render_to_string("audit/report/withdrawn.html", {"withdrawn": report.withdrawn}).encode()
        page = blobs.content(blob).replace(b"<main>", b"<main>" + banner, 1)
        headers |= {"Content-Length": str(len(page)), "ETag": f'"{blob.sha256}-withdrawn"'}
        return StreamingHttpResponse([page], content_type, headers=headers)
    return StreamingHttpResponse(blobs.chunks(blob), content_type, headers=headers)
