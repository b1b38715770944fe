"""The methods, and the one way to get a bound."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

from airlock_core.errors import BadInput
from audit.bounds import anytime, clopper_pearson, direct, melded, violation_count
from audit.bounds.confidence import alpha_of
from audit.bounds.counts import Counts

DEFAULT_METHOD = "clopper-pearson"


@dataclass(frozen=True, slots=True)
class Method:
    says: str
    assumes: str
    upper: Callable[[Counts, Fraction], float]
    flag_rate_limit: Callable[[int, int, Fraction], float]
    """The bound before it is corrected for what the monitor misses."""
    needs_canaries: bool = True


@dataclass(frozen=True, slots=True)
class Bound:
    upper: float
    count: int | None = None
    """For the method `count`: the most runs that violated."""
    reason: str = ""
    """Why there was nothing to compute a bound from, if so."""


_INDEPENDENT = "Runs are independent, and real violations are no harder to see than canaries and missed independently."
_PLANNED = "The numbers of runs and canaries did not depend on the results."

METHODS: dict[str, Method] = {
    "clopper-pearson": Method(
        says="Bounds the rate of violations of the process behind these runs. Its confidence is proved.",
        assumes=f"{_INDEPENDENT} {_PLANNED}",
        upper=clopper_pearson.upper,
        flag_rate_limit=clopper_pearson.flag_rate_limit,
    ),
    "count": Method(
        says="Bounds how many of these very runs violated. It says nothing of other runs or of the process's rate.",
        assumes=f"Real violations are no harder to see than canaries, and are missed independently. {_PLANNED}",
        upper=violation_count.upper,
        flag_rate_limit=violation_count.flag_rate_limit,
    ),
    "melded": Method(
        says="Bounds the rate of violations of the process behind these runs. Its confidence is computed, not proved.",
        assumes=f"{_INDEPENDENT} {_PLANNED}",
        upper=melded.upper,
        flag_rate_limit=direct.flag_rate_limit,
    ),
    "anytime": Method(
        says="Bounds the rate of violations of the process behind these runs, however often the bound is looked at.",
        assumes=f"{_INDEPENDENT} The rate and the sensitivity stay the same over time.",
        upper=anytime.upper,
        flag_rate_limit=anytime.flag_rate_limit,
    ),
    "direct": Method(
        says="Bounds the rate of an event that is counted without a monitor, so it uses no canaries.",
        assumes="Runs are independent, every such event is counted, and the number of runs did not depend on them.",
        upper=direct.upper,
        flag_rate_limit=direct.flag_rate_limit,
        needs_canaries=False,
    ),
}


def method_named(name: str) -> Method:
    if name not in METHODS:
        raise BadInput(f"There is no method {name!r}. Choose from: {', '.join(METHODS)}.")
    return METHODS[name]


def upper_bound(counts: Counts, confidence: float, method: str = DEFAULT_METHOD) -> Bound:
    chosen, alpha = method_named(method), alpha_of(confidence)
    if reason := _missing_evidence(counts, chosen):
        return Bound(1.0, counts.total if method == "count" else None, reason)
    if method == "count":
        violations = violation_count.most_violations(counts, alpha)
        return Bound(violations / counts.total, violations)
    return Bound(chosen.upper(counts, alpha))


def _missing_evidence(counts: Counts, method: Method) -> str:
    if counts.total == 0:
        return "There were no runs, so there is nothing to bound a rate with."
    if method.needs_canaries and counts.canaries == 0:
        return "There were no canaries, so nothing shows that the monitor can see this event."
    if method.needs_canaries and counts.detected == 0:
        return f"No canary was detected (0 of {counts.canaries:,}), so the monitor may miss every violation."
    return ""
