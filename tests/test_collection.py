"""`make test` has workers, which refuse to start if they collect different ids. These tests say why they do not."""

import gzip
import time
import uuid

import pytest

CHANGING_VALUES = [gzip.compress(b"x"), time.time(), time.time_ns(), time.ctime(), f"0{uuid.uuid4()}", object(), {"a"}]


@pytest.mark.parametrize("value", CHANGING_VALUES)
def test_value_that_may_hold_a_time_chance_or_bytes_is_named_by_its_position(request, value):
    assert request.node.callspec.id == f"value{CHANGING_VALUES.index(value)}"


@pytest.mark.parametrize("value", ["plain words", 12, None])
def test_plain_value_names_its_case(request, value):
    assert request.node.callspec.id == str(value)
