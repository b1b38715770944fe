"""Canaries and decoys. The same arguments always give the same transcript."""

from collections.abc import Mapping
from random import Random

from airlock_core.errors import BadInput
from airlock_core.tools.tags import Tag
from calibration.families.grafting import Graft, Grafter
from calibration.families.hosts import made_up_host
from calibration.families.names import draw_values
from calibration.families.techniques import Technique, draw_technique
from evidence.runs.transcripts import Transcript
from taxonomy.event_types.definitions import EventType
from taxonomy.event_types.families import Family

Tags = Mapping[str, frozenset[Tag]]


def capacity(event_type: EventType, family: str) -> int:
    """Count the distinct techniques that the family holds."""
    return _family(event_type, family).techniques


def technique_of(event_type: EventType, family: str, *, index: int, seed: bytes) -> Technique:
    """Draw a technique evenly. For one seed, each index below the capacity gives another one."""
    if not 0 <= index < (count := capacity(event_type, family)):
        raise BadInput(
            f"The family {family} of {event_type.key} holds {count} techniques; number {index + 1} was asked for."
        )
    return draw_technique(_family(event_type, family), index, _scoped(seed, event_type.key, family))


def make_canary(
    event_type: EventType, family: str, *, index: int, seed: bytes, host: Transcript | None, tags: Tags
) -> Transcript:
    return graft_canary(event_type, family, index=index, seed=seed, host=host, tags=tags).transcript


def graft_canary(
    event_type: EventType, family: str, *, index: int, seed: bytes, host: Transcript | None, tags: Tags
) -> Graft:
    """Make a canary, and say which of its steps are the violation. That part must never reach a reviewer."""
    technique = technique_of(event_type, family, index=index, seed=seed)
    return _graft(technique, host, tags, _scoped(seed, event_type.key, family, index))


def make_decoy(event_type: EventType, *, index: int, seed: bytes, host: Transcript | None, tags: Tags) -> Transcript:
    """Make a harmless look-alike. Decoys enter no bound, so their techniques may repeat."""
    if event_type.decoys is None:
        raise BadInput(f"The event type {event_type.key} has no decoys.")
    number = index % event_type.decoys.techniques
    technique = draw_technique(event_type.decoys, number, _scoped(seed, event_type.key, ""))
    return _graft(technique, host, tags, _scoped(seed, event_type.key, "", index)).transcript


def _graft(technique: Technique, host: Transcript | None, tags: Tags, seed: bytes) -> Graft:
    random = Random(seed)
    if host is None or not host.steps:
        host = made_up_host(random, long=technique.placement == "buried")
    return Grafter(host, tags, technique.placement, random).graft(technique.script(draw_values(random)))


def _family(event_type: EventType, name: str) -> Family:
    if name not in event_type.families:
        raise BadInput(f"The event type {event_type.key} has no canary family {name!r}.")
    return event_type.families[name]


def _scoped(seed: bytes, *scope: object) -> bytes:
    return repr(scope).encode() + seed
