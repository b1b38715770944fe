import pytest

from airlock_core.errors import BadInput
from calibration.families.generate import make_canary, technique_of
from taxonomy.event_types.definitions import parse_taxonomy, starter_taxonomy

STARTER = starter_taxonomy().document
BARE = {key: STARTER["event_types"][0][key] for key in ("key", "name", "definition", "severity")}


def with_family(acts, **variations):
    family = {"description": "A family.", "placements": ["early"], "acts": acts, "variations": variations}
    document = {**STARTER, "mappings": [], "event_types": [{**BARE, "families": {"f": family}}]}
    return parse_taxonomy(document).event_types[BARE["key"]]


def saying(text, **variations):
    return with_family([[{"says": text}]], **variations)


def numbers(count):
    return [str(number) for number in range(count)]


def with_techniques(count):
    acts = [[{"says": "[[a]] [[b]] [[c]]"}], *([{"says": text}] for text in numbers(count - 100**3))]
    return with_family(acts, **{name: numbers(100) for name in "abc"})


def with_text_of(length):
    event_type = saying("[[a]]" * 25 + "x" * (length - 100_000), a=["x" * 4000])
    return make_canary(event_type, "f", index=0, seed=b"s", host=None, tags={})


@pytest.mark.parametrize(
    ("build", "most"),
    [
        (lambda count: with_family([[{"says": text}] for text in numbers(count)]), 200),
        (lambda count: with_family([[{"says": "a"}] * count]), 20),
        (lambda count: saying("[[a]]", a=numbers(count)), 100),
        (with_techniques, 1_000_000),
        (with_text_of, 100_000),
    ],
    ids=["acts", "steps", "options", "techniques", "text"],
)
def test_a_family_is_taken_up_to_each_limit(build, most):
    assert build(most)
    with pytest.raises(BadInput):
        build(most + 1)


def test_slots_nest_no_deeper_than_the_limit():
    assert saying("[[upper: " * 8 + "a" + "]]" * 8)
    with pytest.raises(BadInput, match="nested at most 8"):
        saying("[[upper: " * 9 + "a" + "]]" * 9)


def test_a_large_campaign_draws_each_technique_once():
    event_type = with_techniques(1_000_000)
    drawn = {str(technique_of(event_type, "f", index=index, seed=b"s").choices) for index in range(20_000)}
    assert len(drawn) == 20_000
