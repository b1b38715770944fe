"""What an audit fixed when it opened, as its entry holds it."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from hashlib import sha256
from typing import Any

from airlock_core import clock

DEFAULT_CLOCK_ALLOWANCE = 5 * clock.MINUTE
SCOPE_FIELDS = ("cluster", "partition", "account", "service")
"""The fields of a job that a scope, or an exemption's rule, can name."""


@dataclass(frozen=True)
class Terms:
    start: int
    end: int
    audit: str = ""
    auditor: str = ""
    event_types: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """By key: its `position`, `name`, `claim`, `families` (how many canaries each has), and whether it is `direct`."""
    labels: Mapping[str, str] = field(default_factory=dict)
    scope: Mapping[str, list[str]] = field(default_factory=dict)
    confidence: str = "0.95"
    method: str = ""
    target: str = ""
    unit: str = "run"
    review_sample: int = 0
    """How many of each type's flags are drawn for review. 0 is all of them."""
    seed_hash: str = ""
    clock_allowance: int = DEFAULT_CLOCK_ALLOWANCE
    monitor: int = -1
    """The entry that defines it."""
    campaign: str = ""
    spent_sets: list[str] = field(default_factory=list)
    by: str = ""
    least_format: int = 1
    """No earlier report format may count this audit, as it would pass over part of the plan."""
    spot_check: Mapping[str, Any] = field(default_factory=dict)
    """If one is planned, this has its sizes `runs`, `flags` and `canaries`, and the `seed_hash` of its own seed."""
    kept_sets: list[str] = field(default_factory=list)
    """These canary sets were kept from earlier spot checks, so they never measure a reviewer."""

    def as_facts(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def keys(self) -> list[str]:
        return sorted(self.event_types, key=lambda key: self.event_types[key]["position"])

    @property
    def monitored_keys(self) -> list[str]:
        """Give the types that are found by reading runs, and not by counting them."""
        return [key for key in self.keys if not self.event_types[key]["direct"]]

    def covers(self, moment: int) -> bool:
        return self.start <= moment < self.end

    def selects(self, labels: Mapping[str, str]) -> bool:
        return not self.labels or all(labels.get(key) == value for key, value in self.labels.items())


def hash_of_seed(seed: str) -> str:
    return sha256(seed.encode()).hexdigest()


def draw(seed: str, event_type: str, runs: list[str], size: int) -> list[str]:
    """Draw a random sample that anyone can redo from the seed. A run that arrives later displaces at most one other."""
    return sorted(runs, key=lambda run: sha256(f"{seed} {event_type} {run}".encode()).digest())[:size]
