"""A short, seeded run of each fuzzing target. `benchmarks/fuzz.py` runs them for minutes."""

import random

import pytest

from tests.fuzzing.mutation import mutated
from tests.fuzzing.targets import accepts, all_targets


@pytest.mark.parametrize("name", all_targets())
def test_parser_reads_its_seeds_and_fails_on_their_mutations_only_by_refusing(name):
    (seeds, parse), chance = all_targets()[name](), random.Random(1)
    assert [seed[:200] for seed in seeds if not accepts(parse, seed)] == []
    for _ in range(30):
        accepts(parse, mutated(chance.choice(seeds), chance))
