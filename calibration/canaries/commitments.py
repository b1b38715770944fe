"""Committing to a canary without showing it. Pure: the verifier opens commitments with the same function."""

from hashlib import sha256
from typing import NamedTuple

from evidence.formats.headers import canonical

BUILT_IN = "built-in"
DECOYS = f"{BUILT_IN}:decoys"
"""The family of harmless look-alikes. They enter no bound."""


class Opening(NamedTuple):
    run: str
    campaign: str
    event_type: str
    family: str
    salt: str

    def commitment(self) -> str:
        return sha256(canonical(list(self))).hexdigest()


def built_in_family(name: str) -> str:
    return f"{BUILT_IN}/{name}"


def is_built_in(family: str) -> bool:
    return family.startswith(f"{BUILT_IN}/")
