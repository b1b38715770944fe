"""Lists as `{"results", "next"}`, paged by cursor."""

import base64
import functools
import json
from collections.abc import Sequence
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet
from drf_spectacular.utils import inline_serializer
from rest_framework import serializers
from rest_framework.utils.urls import replace_query_param

from airlock_core.errors import BadInput
from airlock_core.parsing.json_text import is_storable

DEFAULT_PAGE = 100
MAX_PAGE = 1000


class PageQuery(serializers.Serializer):
    cursor = serializers.CharField(required=False, max_length=2000)
    limit = serializers.IntegerField(min_value=1, default=DEFAULT_PAGE, help_text=f"At most {MAX_PAGE} are given.")


@functools.cache
def page_of(item: type[serializers.Serializer]) -> serializers.Serializer:
    fields = {"results": item(many=True), "next": serializers.URLField(allow_null=True)}
    return inline_serializer(f"{item.__name__}Page", fields)


def take_page(rows: QuerySet, order: str, cursor: str | None, limit: int) -> tuple[Sequence[Any], str | None]:
    """Return the rows after `cursor`, and the cursor after them. Its cost does not grow with how far in it is."""
    column, beyond = order.lstrip("-"), "lt" if order.startswith("-") else "gt"
    tiebreak = column if rows.model._meta.is_composite_pk else "pk"
    rows = rows.order_by(order, f"-{tiebreak}" if beyond == "lt" else tiebreak)
    limit = min(limit, MAX_PAGE)
    if cursor:
        try:
            value, pk = json.loads(base64.urlsafe_b64decode(cursor))
            if not (is_storable(value) and is_storable(pk)):
                raise ValueError
            tied = Q(**{f"{column}__{beyond}": value}) | Q(**{f"{tiebreak}__{beyond}": pk})
            rows = rows.filter(tied, **{f"{column}__{beyond}e": value})
        except (ValueError, TypeError, ValidationError, RecursionError):
            raise BadInput("The cursor is not one that this list gave.", code="bad-cursor") from None
    found = list(rows[: limit + 1])
    if len(found) <= limit:
        return found, None
    last = found[limit - 1]
    return found[:limit], base64.urlsafe_b64encode(
        json.dumps([str(getattr(last, column)), str(getattr(last, tiebreak))]).encode()
    ).decode()


def link_to(url: str, cursor: str | None) -> str | None:
    return replace_query_param(url, "cursor", cursor) if cursor else None
