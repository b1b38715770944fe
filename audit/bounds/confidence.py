"""Confidence, and the chance of error (alpha) that it leaves."""

from fractions import Fraction

from airlock_core.errors import BadInput

LEAST_CONFIDENCE = 0.5
MOST_CONFIDENCE = 0.999999999
MOST_EVENT_TYPES = 10_000


def as_meant(value: float) -> Fraction:
    """Return the simple fraction that a float stands for: 1/20 for both 0.05 and 1 - 0.95."""
    exact = Fraction(value)
    simple = exact.limit_denominator(10**12)
    return simple if abs(simple - exact) <= min(Fraction(1, 2**52), exact / 10**6) else exact


def alpha_of(confidence: float) -> Fraction:
    if not LEAST_CONFIDENCE <= confidence <= MOST_CONFIDENCE:
        raise BadInput(
            f"Confidence must be from {LEAST_CONFIDENCE} to {MOST_CONFIDENCE}, such as 0.95, not {confidence}."
        )
    return 1 - as_meant(confidence)


def shared_confidence(confidence: float, event_types: int) -> float:
    """Return the confidence for each of several bounds, so that all of them hold together at `confidence`."""
    if not 1 <= event_types <= MOST_EVENT_TYPES:
        raise BadInput(f"The number of event types must be from 1 to {MOST_EVENT_TYPES:,}, not {event_types}.")
    return float(1 - alpha_of(confidence) / event_types)
