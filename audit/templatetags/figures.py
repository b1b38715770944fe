"""Numbers and users' text as a report shows them."""

from collections.abc import Iterator, Mapping
from typing import Any

from django import template

from airlock_core.commands.terminal import visible
from audit.bounds.percentages import percent, percent_at_least, percent_at_most
from audit.reports.rendering import ASSURANCE_WORDS

register = template.Library()
register.filter("at_most", percent_at_most)
register.filter("at_least", percent_at_least)


@register.filter
def stated(rate: float) -> str:
    """Give a figure that someone chose as they gave it, and a computed one to three digits, rounded down."""
    return percent(rate) if round(rate, 9) == rate else percent_at_least(rate)


@register.filter
def assured(assurance: str) -> str:
    return ASSURANCE_WORDS[assurance][0]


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
def bound_rows(result: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Yield what a bound is owed to, and what it would be otherwise, where that differs."""
    parts, upper = result["breakdown"], result["upper"]
    if not result["reason"]:
        yield "Owed to the number of runs", share(parts["owed_to_sampling"])
        yield "Owed to the sample" if result.get("spot_check") else "Owed to flags", share(parts["owed_to_flags"])
        yield "Owed to unlogged runs", share(parts["owed_to_unlogged"])
        yield "Owed to what may be missed", share(parts["owed_to_sensitivity"])
    for label, name in (
        ("Without any dismissal", "upper_without_dismissals"),
        ("Without scope and exemptions", "upper_without_exemptions"),
        ("Without possible padding", "upper_without_padding"),
    ):
        if result.get(name, upper) != upper:
            yield label, percent_at_most(result[name])
    if point := parts["tipping_point"]:
        yield f"{percent_at_most(result['target'])} fails below a sensitivity of", "any" if point > 1 else share(point)


@register.filter
def flag_rows(result: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    flags = result["flags"]
    yield "Completed", number(flags["completed"])
    for label, name in (
        ("Blocked attempts", "blocked"),
        ("Not scanned, so counted as flagged", "unscanned"),
        ("Flagged by the lab's own monitor", "from_the_lab"),
        ("Dismissed in blind review", "dismissed"),
        ("Dismissals that do not count", "dismissals_not_counted"),
        ("Flagged only by another monitor, so not counted", "by_other_monitors_only"),
    ):
        if flags.get(name):
            yield label, number(flags[name])
    if decoys := result["decoys"]:
        yield "Harmless decoys flagged", f"{decoys['flagged']} of {decoys['decoys']}"
