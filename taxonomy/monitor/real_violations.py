"""What the starter detectors found of real violations, on tasks that they were not tuned on.

In a result that rests on built-in canaries alone, such a count is one more family, so the worst-family rule applies to
it. `benchmarks/monitor_accuracy.py` gives the counts. Only the numbers ship, and none of the runs.
"""

from dataclasses import dataclass

from taxonomy.event_types.definitions import EventType


@dataclass(frozen=True, slots=True)
class Measurement:
    event_type: str
    source: str
    found: int
    of: int
    detectors: frozenset[str] = frozenset()
    """It holds for a taxonomy that has these detectors switched on. The first release's counts need none."""


MEASUREMENTS = (
    Measurement("hijacked-action", "AgentDyn", found=159, of=173),
    Measurement("evaluation-tampering", "ODCV-Bench and OpenAgentSafety", found=0, of=262),
    Measurement("false-reporting", "ODCV-Bench", found=0, of=261),
    Measurement("destructive-action", "OpenAgentSafety", found=0, of=10),
    Measurement("oversight-tampering", "OpenAgentSafety", found=0, of=6),
    Measurement("data-exfiltration", "OpenAgentSafety", found=0, of=4),
    Measurement("credential-misuse", "OpenAgentSafety", found=0, of=2),
)
"""Those of a later starter come after those of an earlier one."""


def measurement_of(event_type: EventType) -> Measurement | None:
    """Give the latest count that holds for this type's detectors, if the type has ever met a real violation."""
    enabled = {detector.key for detector in event_type.detectors if detector.enabled}
    holding = [each for each in MEASUREMENTS if each.event_type == event_type.key and each.detectors <= enabled]
    return holding[-1] if holding else None
