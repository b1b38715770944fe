"""Gives every template the tag `listtable`, which writes a table's frame and headings around its rows.

{% listtable "Name" "Runs"|numeric "Actions"|unseen %}
  <tr>...</tr>
{% endlisttable %}
"""

from dataclasses import dataclass

from django import template
from django.template.loader import render_to_string

register = template.Library()


@dataclass(frozen=True)
class Heading:
    text: str
    is_numeric: bool = False
    is_unseen: bool = False


@register.filter
def numeric(text: str) -> Heading:
    """Head a column of numbers, which stand to the right."""
    return Heading(text, is_numeric=True)


@register.filter
def unseen(text: str) -> Heading:
    """Head a column for screen readers only."""
    return Heading(text, is_unseen=True)


@register.simple_block_tag
def listtable(content: str, *columns: str | Heading) -> str:
    headings = [column if isinstance(column, Heading) else Heading(column) for column in columns]
    return render_to_string("console/table.html", {"headings": headings, "rows": content})
