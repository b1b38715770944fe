"""Numbers and users' text as a report shows them."""

from typing import Any

from django import template

from airlock_core.commands.terminal import visible
from audit.bounds.percentages import percent, percent_at_most

register = template.Library()
register.filter("at_most", percent_at_most)
register.filter("stated", percent)


@register.filter
def share(value: float | None) -> str:
    return "–" if value is None else f"{value * 100:.3g}%" if value < 0.9995 else f"{value:.0%}"


@register.filter
def number(value: float | None) -> str:
    return "–" if value is None else f"{value:,}" if isinstance(value, int) else f"{value:,.1f}"


@register.filter
def plain(value: Any) -> str:
    return visible(str(value))


@register.filter
def moment(rfc3339: str | None) -> str:
    return f"{rfc3339[:10]} {rfc3339[11:19]}" if rfc3339 else "–"


@register.filter
def scaled(value: float, width: int) -> str:
    return f"{value * width:.1f}"


@register.filter
def headline(claim: str) -> str:
    """A claim up to its limits."""
    return visible(claim.partition("; ")[0])


@register.filter
def limits(claim: str) -> str:
    return visible("".join(claim.partition("; ")[1:]))
