import pytest

from tests.broker.model_calls.labs import Lab

PRICES = {"m1": {"input": 2, "output": 10, "cached_input": 0.5, "cache_write": 2.5, "cache_write_1h": 4}}


@pytest.fixture
def lab(service, upstream):
    return Lab(service, upstream.url, PRICES)
