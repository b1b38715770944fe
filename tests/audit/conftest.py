from functools import partial

import pytest


@pytest.fixture
def world(world):
    """Seeding and scanning canaries is most of an audit's cost, so here it has one of each family unless it asks."""
    world.open_audit = partial(world.open_audit, canaries={"built-in": 1})
    return world
