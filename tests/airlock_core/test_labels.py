import pytest

from airlock_core.errors import BadInput
from airlock_core.parsing.labels import parse_labels


def test_label_is_split_at_its_first_equals_sign():
    assert parse_labels(["model = m1", "query=a=b", "empty=", "model=m1"]) == {
        "model": "m1",
        "query": "a=b",
        "empty": "",
    }


@pytest.mark.parametrize(
    ("given", "complaint"), [(["model"], "KEY=VALUE"), ([" =m1"], "KEY=VALUE"), (["a=1", "a=2"], "two values")]
)
def test_label_that_could_be_misread_is_refused(given, complaint):
    with pytest.raises(BadInput, match=complaint):
        parse_labels(given)
