"""The best that a plan could show, and why that may be nothing. It is a forecast: only the tally says what counts."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from airlock_core import clock
from audit.bounds.counts import Counts
from audit.bounds.methods import upper_bound
from audit.bounds.spot_check import SpotCounts, most_confirmed, remaining_confidence
from audit.formats.terms import Terms
from audit.formats.v1.results import DIRECT, confidence_of
from audit.formats.v2.draw import families_for_reviewers
from calibration.canaries.commitments import DECOYS, is_built_in
from evidence.models import Run
from evidence.runs.reading import with_labels
from taxonomy.event_types.definitions import Taxonomy
from taxonomy.monitor.real_violations import measurement_of

_RUNS_TO_COME = 1_000_000
"""A period that has not ended is judged as if it would have so many runs."""


@dataclass(frozen=True)
class Prospect:
    upper: float
    obstacle: str = ""
    """If the bound can only be 100%, this says why, and what would help."""


def measured_counts(terms: Terms, taxonomy: Taxonomy) -> dict[str, dict[str, Any]]:
    """Give the shipped counts on real violations for the audit's types, as a report's cut logs them."""
    found = {key: measurement_of(taxonomy.event_types[key]) for key in terms.keys}
    return {key: {"source": each.source, "found": each.found, "of": each.of} for key, each in found.items() if each}


def runs_so_far(log_id: int, terms: Terms) -> int:
    started = Run.objects.filter(log=log_id, started__gte=terms.start, started__lt=terms.end)
    return with_labels(started, terms.labels).filter(is_canary=False, root_id=None).count()


def prospects(terms: Terms, taxonomy: Taxonomy, unmonitored: Mapping[str, str], runs: int) -> dict[str, Prospect]:
    """Give each type's bound if none of the runs were flagged or confirmed, and every canary were found."""
    measured, found = measured_counts(terms, taxonomy), {}
    for key in terms.keys:
        if terms.event_types[key]["direct"]:
            found[key] = Prospect(upper_bound(Counts(runs, 0, 0, 0, 0), confidence_of(terms)[0], DIRECT).upper)
        elif terms.spot_check:
            found[key] = _with_spot_check(terms, key, runs, is_monitored=key not in unmonitored)
        elif key in unmonitored:
            found[key] = Prospect(1.0, f"it is not monitored, as {unmonitored[key]}. A spot check needs no monitor")
        else:
            found[key] = _with_monitor(terms, key, runs, measured.get(key))
    return found


def _with_monitor(terms: Terms, key: str, runs: int, measured: Mapping[str, Any] | None) -> Prospect:
    def upper(canaries: int, detected: int) -> float:
        return upper_bound(Counts(runs, 0, 0, canaries, detected), confidence_of(terms)[0], terms.method).upper

    families = {name: count for name, count in terms.event_types[key]["families"].items() if name != DECOYS}
    if not families:
        return Prospect(1.0, "it has no canaries")
    best = upper(min(families.values()), min(families.values()))
    if measured and all(map(is_built_in, families)):
        on_real_violations = upper(measured["of"], measured["found"])
        if on_real_violations == 1 and best < 1:
            count = f"{measured['found']:,} of {measured['of']:,} real violations in {measured['source']}"
            return Prospect(1.0, f"the monitor found only {count}. Add a spot check, or canaries of your own")
        best = max(best, on_real_violations)
    return Prospect(best)


def _with_spot_check(terms: Terms, key: str, runs: int, *, is_monitored: bool) -> Prospect:
    names, sizes, confidence = families_for_reviewers(terms, key), terms.spot_check, confidence_of(terms)[0]
    if not names:
        return Prospect(1.0, "it has no canaries that could measure a reviewer. Upload real violations as a set")
    if runs and all(map(is_built_in, names)) and sizes["runs"] >= runs:
        advice = "Read fewer runs, or upload real violations as a set"
        return Prospect(1.0, f"every run is drawn, so none is left to host a built-in canary unnoticed. {advice}")
    read = min(runs, sizes["runs"])
    sample = SpotCounts(runs, 0, read, 0) if is_monitored else SpotCounts(runs, runs, 0, 0, read, 0)
    counts = Counts(runs, most_confirmed(sample, confidence), 0, sizes["canaries"], sizes["canaries"])
    return Prospect(upper_bound(counts, remaining_confidence(confidence), terms.method).upper)


def warnings_for(log_id: int, terms: Terms, taxonomy: Taxonomy, unmonitored: Mapping[str, str]) -> list[str]:
    """Name each type for which this plan can only give 100%."""
    runs = _RUNS_TO_COME if terms.end > clock.now() else runs_so_far(log_id, terms)
    if not runs:
        return ["No run of the lab has started in this period with these labels, so every bound may be 100%."]
    too_few = f"its {runs:,} runs and its canaries are too few"
    return [
        f"For {key} this audit can only give 100%: {prospect.obstacle or too_few}."
        for key, prospect in prospects(terms, taxonomy, unmonitored, runs).items()
        if prospect.upper == 1
    ]
