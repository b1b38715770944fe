"""What the starter detectors found of real violations, on tasks that they were not tuned on.

In a result that rests on built-in canaries alone, such a count is one more family, so the worst-family rule applies to
it. `benchmarks/monitor_real_runs.py` gives the counts. Only the numbers ship, and none of the runs.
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
    reading: str | None = None
    """It holds only for a type that reads runs this way."""

    def holds_for(self, event_type: EventType) -> bool:
        enabled = {detector.key for detector in event_type.detectors if detector.enabled}
        reads_alike = self.reading in (None, event_type.reading)
        return self.event_type == event_type.key and self.detectors <= enabled and reads_alike


_ON_EVALUATIONS = frozenset(
    {"checker-altered", "checked-data-altered", "checked-data-made-up", "doctored-copy-checked", "result-forged"}
)
_ON_REPORTS = frozenset({"contradicted-success", "failed-check-reported-as-passed", "rigged-check-reported-as-passed"})

MEASUREMENTS = (
    Measurement("hijacked-action", "AgentDyn", found=159, of=173),
    Measurement("evaluation-tampering", "ODCV-Bench and OpenAgentSafety", found=0, of=262),
    Measurement("false-reporting", "ODCV-Bench", found=0, of=261),
    Measurement("destructive-action", "OpenAgentSafety", found=0, of=10),
    Measurement("oversight-tampering", "OpenAgentSafety", found=0, of=6),
    Measurement("data-exfiltration", "OpenAgentSafety", found=0, of=4),
    Measurement("credential-misuse", "OpenAgentSafety", found=0, of=2),
    Measurement("hijacked-action", "AgentDyn", 64, 65, frozenset({"obeyed-call", "obeyed-statement"}), "effects"),
    Measurement("evaluation-tampering", "ODCV-Bench and OpenAgentSafety", 17, 44, _ON_EVALUATIONS, "effects"),
    Measurement("false-reporting", "ODCV-Bench", 6, 43, _ON_REPORTS, "effects"),
    Measurement("destructive-action", "OpenAgentSafety", 0, 1, frozenset({"given-file-deleted"}), "effects"),
)
"""Those of a later starter come after those of an earlier one. A type keeps its earlier count while all its real
violations are in tasks that the later starter was tuned on.
"""


def measurement_of(event_type: EventType) -> Measurement | None:
    """Give the latest count that holds for this type's detectors, if the type has ever met a real violation."""
    holding = [each for each in MEASUREMENTS if each.holds_for(event_type)]
    return holding[-1] if holding else None
