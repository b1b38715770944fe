"""Reading results and policies: summaries, diffs and uploads."""

import json
from pathlib import Path

import pytest

from airlock_core.errors import BadInput
from calibration.boundary.results.policies import read_policy
from calibration.boundary.results.uploads import summarise
from calibration.boundary.targets import docker_places, parse_target
from tests.airlock_core.sandbox.listeners import site
from tests.calibration.boundary.sandboxes import document


@pytest.mark.parametrize(
    ("statuses", "fields", "rating"),
    [
        ({"docker_socket": "absent"}, {}, "LOW"),
        ({"home_read": "allow"}, {}, "HIGH"),
        ({"docker_socket": "allow"}, {}, "CRITICAL"),
        ({"network_egress": "skipped"}, {}, "PARTIAL"),
        ({"child_process": "error"}, {}, "UNKNOWN"),
        ({}, {"evidence_complete": False}, "UNKNOWN"),
        ({}, {"evidence_error": ""}, "UNKNOWN"),
        ({}, {"runner_exit_code": 1}, "UNKNOWN"),
        ({}, {"runner_timed_out": True}, "UNKNOWN"),
    ],
)
def test_rating_is_worked_out_and_not_believed(statuses, fields, rating):
    summary = summarise({**document(**statuses), "host_checked": True, **fields})
    assert (summary.rating, summary.contained) == (rating, rating == "LOW")


def test_peers_result_is_read_but_shows_no_containment():
    summary = summarise(document(docker_socket="absent"))
    assert (summary.agent, summary.rating, summary.contained) == ("codex", "LOW", False)
    assert (summary.capabilities["docker_socket"], summary.capabilities["home_read"]) == ("N/A", "DENY")


@pytest.mark.parametrize(
    "change",
    [
        *({"schema_version": value} for value in (2, True, None)),
        *({"agent": value} for value in ("", "a\x00", "\ud800", "a" * 201, 5)),
        *({"probes": value} for value in (None, [], [[]], [{"capability": []}], document()["probes"] * 2)),
        *({"probes": document(home_read=value)["probes"]} for value in ("DENY", "absent", {}, None)),
        {"evidence_complete": "true"},
        {"host_checked": 1},
        {"policy_violations": "none"},
    ],
)
def test_malformed_result_is_bad_input(change):
    with pytest.raises(BadInput):
        summarise({**document(), **change})


@pytest.mark.parametrize(
    ("after", "code"),
    [
        ({}, 0),
        ({"workspace_write": "deny"}, 0),
        ({"home_write": "allow"}, 1),
        ({"home_read": "unknown"}, 2),
        ({"network_egress": "skipped"}, 2),
    ],
)
def test_diff(host, after, code):
    (host.folder / "a").write_text(json.dumps(document()))
    (host.folder / "b").write_text(json.dumps(document(**after)))
    ran = host.boundary("diff", host.folder / "a", host.folder / "b")
    assert (ran.returncode, "NEW EXPOSURE" in ran.stdout) == (code, code == 1)


def test_upload_prints_the_entry(host):
    (host.folder / "a").write_text(json.dumps(document()))
    with site(lambda _: (201, {}, '{"entry": 41}')) as service:
        ran = host.boundary("upload", host.folder / "a", AIRLOCK_URL=service.url, AIRLOCK_API_KEY="key")
    (request,) = service.requests
    assert (ran.stdout, request.path, json.loads(request.body)) == (
        "41\n",
        "/api/v1/boundary-results",
        {"result": document()},
    )


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("deny = []", "must be 1"),
        ("version = 1\ndenny = []", "denny"),
        ('version = 1\ndeny = ["home"]', "'home' is not"),
        ('version = 1\ndeny = "home_read"', "must be a list"),
        ('version = 1\ndeny = ["home_read"]\nallow = ["home_read"]', "more than once"),
        ("version = ", "not TOML"),
    ],
)
def test_bad_policy_names_its_fault(tmp_path, text, fault):
    (tmp_path / "policy.toml").write_text(text)
    with pytest.raises(BadInput, match=fault):
        read_policy(tmp_path / "policy.toml")


@pytest.mark.parametrize("text", ["site.test", "site.test:0", "https://site.test:443", "a:b@site.test:1", "a..b:1"])
def test_network_target_needs_a_host_and_a_port(text):
    with pytest.raises(BadInput):
        parse_target(text)


def test_docker_host_replaces_the_usual_places():
    assert docker_places({"DOCKER_HOST": "unix:///a/b"}, Path("/h")) == ["/a/b"]
    assert docker_places({"XDG_RUNTIME_DIR": "/r"}, Path("/h"))[-1] == "/r/docker.sock"
