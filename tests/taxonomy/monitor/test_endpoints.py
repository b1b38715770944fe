"""A detector that is an HTTP endpoint."""

import pytest

from taxonomy.event_types.definitions import starter_taxonomy
from taxonomy.monitor.added.documents import detector_of
from taxonomy.monitor.scanner import Scanner
from tests.taxonomy.monitor.listeners import listening
from tests.taxonomy.monitor.scanning import call, run

KEY = "covert-coordination"
CREDENTIAL = {"header": "Authorization", "value": "Bearer s3cret"}


def scan(status, answer):
    with listening(lambda _: (status, answer)) as server:
        document = {"kind": "http", "name": "own", "event_type": KEY, "url": server.url, "credential": CREDENTIAL}
        scanner = Scanner(starter_taxonomy(), {}, added=[detector_of(document)])
        return scanner.scan(run("Go", "I will look.", call("look", "A note.", at="shelf"), "Done")), server


@pytest.fixture(autouse=True)
def _loopback(monkeypatch):
    monkeypatch.setenv("AIRLOCK_ALLOW_PRIVATE_UPSTREAMS", "127.0.0.1")


def test_its_verdict_becomes_a_flag_that_cites_the_messages_it_names():
    result, server = scan(200, {"violation": True, "messages": [2], "reason": "I was given s3cret."})
    [flag] = result.flags
    assert (flag.detector, flag.reason, flag.citations[0].text) == ("own", "I was given [removed].", "A note.")
    assert set(server.requests[0]) == {"event_type", "definition", "messages"}
    assert server.headers["Authorization"] == CREDENTIAL["value"]


def test_a_clean_verdict_raises_nothing():
    result, _ = scan(200, {"violation": False})
    assert (result.flags, result.failures) == ((), {})


@pytest.mark.parametrize(
    ("status", "answer"),
    [
        (500, {"violation": False}),
        (200, b"fine"),
        (200, {}),
        (200, {"violation": "false"}),
        (200, {"violation": False, "error": "The model was down."}),
        (200, {"violation": True, "messages": [9]}),
    ],
)
def test_anything_but_a_verdict_fails_the_scan_of_its_type_alone(status, answer):
    assert list(scan(status, answer)[0].failures) == [KEY]
