"""A form acts once, however often it is sent. A second click or a reload gets the first one's answer.

Django masks the CSRF token anew for every page that it renders. So the token and the fields together tell the same form
sent again from the same values entered on a fresh page.
"""

import json
import time
from collections.abc import Callable
from datetime import timedelta

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.utils import timezone

from airlock_core.api.idempotency import fingerprint
from airlock_core.console.rendering import PageWithSecret
from airlock_core.crypto.sealing import seal, unseal
from airlock_core.errors import Conflict
from airlock_core.models import RememberedAnswer

SECRET_SHOWN_AGAIN_FOR = timedelta(minutes=1)
"""After a second click the browser shows only the second answer, so that must hold the secret too."""
_WAIT_SECONDS = 60
_ABANDONED_AFTER = timedelta(minutes=10)


def once(request: HttpRequest, act: Callable[[], HttpResponseBase]) -> HttpResponseBase:
    """Act on a form once, however often it is sent.

    A form that is refused, or shown again with its errors, has not acted, and so can be sent again.
    """
    if not request.POST.get("csrfmiddlewaretoken"):
        return act()
    key = fingerprint(request.user.pk, request.get_full_path(), list(request.POST.lists()), list(request.FILES.lists()))
    row = RememberedAnswer.objects.filter(pk=key)
    if first := _first_answer(key, row):
        return _again(request, first)
    answer: dict[str, object] = {}
    try:
        response = act()
        if isinstance(response, PageWithSecret):
            answer = {"page": response.content.decode()}
        elif response.status_code == 302:
            answer = {"to": response["Location"], "said": _pending(request)}
    finally:
        if answer:
            row.update(status=response.status_code, sealed_body=seal(json.dumps(answer).encode(), "answer"))
        else:
            row.delete()
    return response


def _first_answer(key: str, row: QuerySet[RememberedAnswer]) -> RememberedAnswer | None:
    """Claim the form for this request, or else wait for the request that has it."""
    row.filter(status=0, created_at__lt=timezone.now() - _ABANDONED_AFTER).delete()
    deadline = time.monotonic() + _WAIT_SECONDS
    while time.monotonic() < deadline:
        first, is_ours = RememberedAnswer.objects.get_or_create(pk=key)
        if is_ours or first.status:
            return None if is_ours else first
        time.sleep(0.1)
    raise Conflict("This form was sent already, and is still being seen to. Look again shortly.")


def _pending(request: HttpRequest) -> list[tuple[int, str]]:
    """List the messages that wait to be shown, and leave them waiting."""
    pending = [(message.level, str(message)) for message in messages.get_messages(request)]
    for level, text in pending:
        messages.add_message(request, level, text)
    return pending


def _again(request: HttpRequest, first: RememberedAnswer) -> HttpResponse:
    answer = json.loads(unseal(first.sealed_body or b"", "answer"))
    is_recent = first.created_at > timezone.now() - SECRET_SHOWN_AGAIN_FOR
    if "page" in answer and is_recent:
        return HttpResponse(answer["page"])
    if not is_recent:
        messages.warning(request, "This form was sent before, so it did nothing this time.")
        return redirect(answer.get("to", request.get_full_path()))
    pending = _pending(request)
    for level, text in answer["said"]:
        if (level, text) not in pending:
            messages.add_message(request, level, text)
    return redirect(answer["to"])
