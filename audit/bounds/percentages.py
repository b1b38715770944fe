"""Rates as people read them."""

from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal


def percent_at_most(rate: float) -> str:
    """Format a rate as a percentage with three significant digits.

    It is rounded up, so that a printed bound is never under the computed one.
    """
    rounded = Context(prec=3, rounding=ROUND_CEILING).create_decimal(f"{rate * 100:.12g}")
    return f"{rounded.normalize():f}%"


def percent_at_least(rate: float) -> str:
    """Give three significant digits, rounded down, for a lower limit."""
    return f"{Context(prec=3, rounding=ROUND_FLOOR).create_decimal(f'{rate * 100:.12g}').normalize():f}%"


def percent(rate: float) -> str:
    """Format a stated figure, such as a confidence, as a percentage."""
    return f"{Decimal(f'{rate * 100:.10g}'):f}%"


def rounded_percent(confidence: float) -> str:
    """Give a computed confidence with three significant digits of its chance of error, so that it is never 100%."""
    error = Context(prec=3, rounding=ROUND_CEILING).create_decimal(f"{(1 - confidence) * 100:.9g}")
    return f"{(100 - error).normalize():f}%"
