"""Where a condition that holds for small numbers stops holding."""

from collections.abc import Callable


def last_whole(holds: Callable[[int], bool], low: int, high: int) -> int:
    """Return the largest whole number up to `high` for which `holds` is true, given that it is true at `low`."""
    while low < high:
        middle = (low + high + 1) // 2
        if holds(middle):
            low = middle
        else:
            high = middle - 1
    return low


def edge(holds: Callable[[float], bool], low: float = 0.0, high: float = 1.0) -> float:
    """Return the first float past `low` at which `holds` is false, or `high` if there is none."""
    while low < (middle := (low + high) / 2) < high:
        if holds(middle):
            low = middle
        else:
            high = middle
    return high
