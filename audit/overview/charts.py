"""Laying out a bound over time, for an SVG. Pure."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

_LEFT, _RIGHT, _TOP, _BOTTOM = 80, 440, 20, 160


@dataclass(frozen=True)
class Chart:
    points: list[tuple[float, float]]
    levels: list[tuple[float, str]]
    """Each power of ten on the scale, with its height."""
    dates: list[tuple[float, int]]


def bound_chart(bounds: Sequence[tuple[int, float]]) -> Chart:
    """Build a chart from (time, bound) pairs in order of time.

    The scale is logarithmic, since bounds differ by powers of ten.
    """
    powers = [math.log10(max(upper, 1e-9)) for _, upper in bounds]
    high = math.ceil(max(powers))
    low = min(math.floor(min(powers)), high - 1)
    first, last = bounds[0][0], bounds[-1][0]

    def x(time: int) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * ((time - first) / (last - first) if last > first else 0.5), 1)

    def y(power: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * (power - low) / (high - low), 1)

    return Chart(
        [(x(time), y(power)) for (time, _), power in zip(bounds, powers, strict=True)],
        [(y(power), f"{10.0 ** (power + 2):.{max(0, -power - 2)}f}%") for power in range(low, high + 1)],
        [(x(time), time) for time in dict.fromkeys((first, last))],
    )
