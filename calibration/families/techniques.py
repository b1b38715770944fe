"""Numbers a family's techniques, draws them without repeats, and writes one out as a script."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from random import Random
from typing import Any

from airlock_core.errors import BadInput
from taxonomy.event_types.families import Act, Family
from taxonomy.event_types.slots import FUNCTIONS, Template, parse_template

MAX_RENDERED = 100_000


@dataclass(frozen=True, slots=True)
class Technique:
    act: Act
    choices: dict[str, str]
    placement: str

    def script(self, values: Mapping[str, str]) -> list[dict[str, Any]]:
        return [self._fill(step, values) for step in self.act.steps]

    def _fill(self, value: Any, values: Mapping[str, str]) -> Any:
        if isinstance(value, Mapping):
            return {key: self._fill(item, values) for key, item in value.items()}
        if isinstance(value, list):
            return [self._fill(item, values) for item in value]
        return self._render(parse_template(value), values) if isinstance(value, str) else value

    def _render(self, template: Template, values: Mapping[str, str]) -> str:
        text = ""
        for part in template:
            if isinstance(part, str):
                text += part
            elif part.name in values:
                text += values[part.name]
            elif part.name in FUNCTIONS:
                text += FUNCTIONS[part.name](self._render(part.inner, values))
            else:
                inner = self._render(part.inner, values)
                text += self._render(parse_template(self.choices[part.name]), {**values, "it": inner})
            if len(text) > MAX_RENDERED:
                raise BadInput(f"A canary's text may have at most {MAX_RENDERED:,} characters.")
        return text


@lru_cache(maxsize=64)
def _shuffled(total: int, count: int, seed: bytes) -> tuple[int, ...]:
    """Return the first `count` items of an even shuffle. A longer one starts with the same items."""
    random, drawn = Random(seed), []
    moved: dict[int, int] = {}
    for place in range(min(count, total)):
        other = random.randrange(place, total)
        drawn.append(moved.get(other, other))
        moved[other] = moved.get(place, place)
    return tuple(drawn)


def draw_technique(family: Family, index: int, seed: bytes) -> Technique:
    """Return the technique at `index` of a shuffle. Shuffles double in size, so drawing all takes linear time."""
    number = _shuffled(family.techniques, 64 << (index // 64).bit_length(), seed)[index]
    number, placement = divmod(number, len(family.placements))
    for act in family.acts:
        if number < act.forms:
            break
        number -= act.forms
    choices = {}
    for name, options in act.variations.items():
        number, choice = divmod(number, len(options))
        choices[name] = options[choice]
    return Technique(act, choices, family.placements[placement])
