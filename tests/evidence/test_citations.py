"""A citation is found by its entry, wherever its step stands now."""

import pytest

from evidence.runs.reading import step_cited

ENTRIES_OF_STEPS = [9, 4, 4, 9, 5]


@pytest.mark.parametrize(
    ("citation", "step"),
    [
        ({"seq": 4, "nth": 1, "step": 1}, 2),
        ({"seq": 9, "nth": 1, "step": 0}, 3),
        ({"seq": 4, "step": 2}, 2),
        ({"seq": 5, "step": 2}, 4),
        ({"seq": 4, "step": 0}, None),
        ({"seq": 7, "nth": 0, "step": 0}, None),
    ],
)
def test_citation_follows_its_step_or_points_at_none(citation, step):
    assert step_cited(citation, ENTRIES_OF_STEPS) == step
