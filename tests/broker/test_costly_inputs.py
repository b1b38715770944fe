"""Small inputs that would take a process, which all labs share, minutes or gigabytes."""

import pytest

from airlock_core.errors import BadInput, TooLarge
from airlock_core.tools.rules import Rule, RuleFailed
from broker.tools.discovery import read_document
from broker.tools.schemas import ArgumentSchema
from broker.upstreams.openapi import tools_in

LISTS = {"a": {"long": list(range(20_000)), "short": [1, 2], "rows": [list(range(1001))] * 1000}}


@pytest.mark.parametrize(
    "source",
    [
        "size(a.long.map(x, x)) > 0",
        "a.long.all(x, a . long . exists(y, x == y))",
        "a['long'].all(x, (a.long + a.short).all(y, true))",
        "a.rows.all(row, row.all(x, true))",
        "[a].all(a, a.long.all(x, a.long.all(y, true)))",
    ],
)
def test_rule_that_could_take_a_million_steps_fails_unrun(source):
    with pytest.raises(RuleFailed, match="1,000,000 steps"):
        Rule(source, ["a"]).holds(LISTS)


@pytest.mark.parametrize(
    "source",
    [
        "a.long.all(x, x >= 0) && a.long.exists(x, x > 5)",
        "a.long.all(x, a.short.exists(y, y > 0))",
        "size(a.short.filter(x, x > 1)) == 1",
        "!has(a.none) || a.none.all(x, a.long.all(y, true))",
    ],
)
def test_rule_is_charged_only_for_the_lists_that_it_runs_over(source):
    assert Rule(source, ["a"]).holds({"a": {**LISTS["a"], "rows": []}})


def test_fault_under_a_recursive_schema_is_found_without_listing_every_way_to_it():
    branch, nested = {"type": "array", "items": {"$ref": "#"}}, 1
    for _ in range(60):
        nested = [nested]
    assert ArgumentSchema({"anyOf": [branch, {**branch, "minItems": 1}]}).fault_in(nested)


def test_fault_behind_a_reference_is_named_unless_the_arguments_are_huge():
    schema = ArgumentSchema(
        {"$defs": {"n": {"type": "integer"}}, "properties": {"a": {"items": {"$ref": "#/$defs/n"}}}}
    )
    assert schema.fault_in({"a": [1, "x"]}) == 'a.1: "x" is not of type "integer"'
    assert schema.fault_in({"a": ["x"] * 100_000}) == "they do not fit the tool's schema"


@pytest.mark.parametrize("form", ["[{0}, {0}]", "{{<<: [{0}, {0}]}}"])
def test_yaml_whose_aliases_multiply_is_refused(form):
    lines = ["a0: &a0 {k: v}", *(f"a{n + 1}: &a{n + 1} {form.format(f'*a{n}')}" for n in range(40)), "openapi: *a40"]
    with pytest.raises(TooLarge, match="aliases"):
        read_document("\n".join(lines).encode())


@pytest.mark.parametrize(("text", "complaint"), [("a: &a [*a]", "line 1"), ("- " * 101 + "x", "100 levels")])
def test_yaml_without_end_is_refused(text, complaint):
    with pytest.raises(BadInput, match=complaint):
        read_document(text.encode())


def test_yaml_with_ordinary_aliases_and_dates_is_read():
    assert read_document(b"a: &a {since: 2026-01-31}\nb: {<<: *a}")["b"] == {"since": "2026-01-31"}


def test_openapi_document_that_repeats_a_long_text_by_reference_is_refused():
    paths = {f"/{number}": {"$ref": "#/item"} for number in range(100)}
    with pytest.raises(TooLarge, match="1,000,000 parts"):
        tools_in({"openapi": "3.1.0", "paths": paths, "item": {"get": {"description": "x" * (1 << 20)}}})
