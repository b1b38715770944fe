"""Where a condition that holds for small numbers stops holding."""

from collections.abc import Callable


def last_whole(holds: Callable[[int], bool], low: int, high: int) -> int:
    """The largest number up to `high` for which it holds, given that it does at `low`."""
    while low < high:
        middle = (low + high + 1) // 2
        if holds(middle):
            low = middle
        else:
            high = middle - 1
    return low


def edge(holds: Callable[[float], bool], low: float = 0.0, high: float = 1.0) -> float:
    """The first float past `low` at which it fails, or `high`."""
    while low < (middle := (low + high) / 2) < high:
        if holds(middle):
            low = middle
        else:
            high = middle
    return high
