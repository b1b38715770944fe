"""Checks a run's labels and other names that people type, reads them as KEY=VALUE, and compares them."""

from collections.abc import Iterable

from airlock_core.errors import BadInput

MAX_LABELS = 32
MAX_LABEL_KEY = 64
MAX_LABEL_VALUE = 256


def parse_pairs(given: Iterable[str], what: str) -> list[tuple[str, str]]:
    """Split each `KEY=VALUE` at its first `=`, and drop the spaces around either side."""
    pairs = []
    for text in given:
        key, equals, value = text.partition("=")
        if not equals or not key.strip():
            raise BadInput(f"Write each {what} as KEY=VALUE, not {text[:100]!r}.")
        pairs.append((key.strip(), value.strip()))
    return pairs


def parse_labels(given: Iterable[str]) -> dict[str, str]:
    """Read labels that are written as KEY=VALUE.

    A key with two values is refused: keeping either would silently change what a run is, or what a filter finds.
    """
    labels: dict[str, str] = {}
    for key, value in parse_pairs(given, "label"):
        if labels.setdefault(key, value) != value:
            raise BadInput(f"Give each label once: {key[:100]!r} has two values.")
    return labels


def name_key(name: str) -> str:
    """Return a name as it is compared.

    Accounts, clusters, partitions and services are compared without regard to letter case.
    """
    return name.strip().casefold()
