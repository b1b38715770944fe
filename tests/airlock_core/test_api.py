"""What holds for every route: errors, paging, idempotency and limits."""

import pytest
from django.core.management import call_command
from django.utils import timezone

from airlock_core.api import media
from airlock_core.models import ApiKey
from airlock_core.tenants import rate_limits
from tests.support import ROOT
from tests.traces import clean


def test_committed_schema_is_the_one_that_builds_without_warnings(tmp_path):
    """If this fails, look at the difference for a breaking change, then run `make schema`."""
    call_command("spectacular", "--fail-on-warn", "--validate", "--file", tmp_path / "schema.yaml")
    assert (tmp_path / "schema.yaml").read_text() == (ROOT / "docs" / "openapi.yaml").read_text()


def test_models_and_migrations_agree(db):
    call_command("makemigrations", "--check", "--dry-run", verbosity=0)


def test_key_is_stored_only_as_a_hash_and_the_last_admin_stays(world):
    assert world.lab.key[4:] not in repr(list(ApiKey.objects.values()))
    only = world.lab.get("/api-keys")["results"][0]["id"]
    expired = world.lab.post("/api-keys", {"name": "expired", "role": "admin"})["id"]
    ApiKey.objects.filter(pk=expired).update(expires_at=timezone.now())
    assert world.lab.send("DELETE", f"/api-keys/{only}", expect=409)["code"] == "last-admin"


def test_lists_are_paged_by_cursor(world):
    ids, seen, path = world.import_clean(5), [], "/runs?limit=2"
    while path:
        page = world.lab.get(path)
        seen += [run["id"] for run in page["results"]]
        path = page["next"] and page["next"].partition("/api/v1")[2]
    assert seen == ids[::-1]
    assert world.lab.get("/runs?cursor=nonsense", expect=400)["code"] == "bad-cursor"


@pytest.mark.parametrize("label", [{"7": "true"}, {"a.b": "null"}, {"it's": '"x"'}])
def test_labels_are_matched_as_text(world, label):
    wanted, _ = world.import_runs([clean(labels=label), clean(labels=dict.fromkeys(label, "other"))])
    ((key, value),) = label.items()
    assert [run["id"] for run in world.lab.get(f"/runs?label={key}={value}")["results"]] == [wanted]


def test_repeated_post_gets_the_first_answer_and_does_nothing(world):
    def post(task):
        return world.lab.request("POST", "/runs", {"task": task}, {"Idempotency-Key": "k"})

    first, second = post("One."), post("One.")
    assert (second.status_code, second.value) == (201, first.value)
    assert (post("Another.").value["code"], len(world.lab.get("/runs")["results"])) == ("idempotency-key-reused", 1)


@pytest.mark.parametrize(
    ("body", "status", "complaint"),
    [
        ("{broken", 400, "not JSON"),
        ("[]", 400, "Expected a dictionary"),
        ("[" * 101 + "]" * 101, 400, "100 levels"),
        ("[" * 100_000, 400, "100 levels"),
        ('{"budget": {"cals": 1}}', 400, "budget.cals: Unknown field"),
        ('{"budget": {"seconds": NaN}}', 400, "budget.seconds"),
        ('{"labels": {"a": "\\u0000"}}', 400, "labels.a"),
        ('{"labels": {"a": "' + "x" * 257 + '"}}', 400, "256"),
        ('{"labels": {' + ",".join(f'"{n}": ""' for n in range(33)) + "}}", 400, "At most 32"),
        ('{"task": "' + "x" * media.MAX_JSON_BYTES + '"}', 413, "32 MiB"),
    ],
    ids=range(10),
)
def test_bad_body_gets_a_problem_document_that_names_the_cause(world, body, status, complaint):
    response = world.lab.request("POST", "/runs", data=body, content_type="application/json")
    assert (response.status_code, response["Content-Type"]) == (status, "application/problem+json")
    assert complaint in response.value["detail"] and response.value["code"]


def test_unknown_path_and_method_get_problem_documents(world):
    assert "trailing slash" in world.lab.get("/runs/", expect=404)["detail"]
    assert world.lab.send("DELETE", "/runs", expect=405)["code"] == "method-not-allowed"


def test_one_tenants_rate_limit_leaves_another_alone(world, settings, monkeypatch):
    monkeypatch.setattr(rate_limits, "_buckets", {})
    monkeypatch.setattr(rate_limits.time, "monotonic", lambda: 0)
    settings.AIRLOCK_RATE_LIMIT = 2
    answers = [world.lab.request("GET", "/me") for _ in range(5)]
    assert ([answer.status_code for answer in answers], answers[-1]["Retry-After"]) == ([200] * 4 + [429], "1")
    assert world.auditor.get("/me")["organisation"] == "assay"


def test_metrics_count_what_the_alerts_need_and_name_no_tenant(world, client):
    world.import_clean(2)
    text = client.get("/metrics", headers={"host": "localhost"}).content.decode()
    assert (
        "airlock_scan_backlog_runs 2.0" in text
        and 'airlock_alarms{kind="log-check-failed"} 0.0' in text
        and "acme" not in text
    )
