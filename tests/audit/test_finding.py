"""Finding runs and flags, and a lab's summary."""

import json
from datetime import timedelta
from random import Random
from urllib.parse import urlencode

import pytest
from django.utils import timezone

from airlock_core import clock
from airlock_core.models import Delivery, Engagement, Webhook
from audit.finding import indexing, searching
from audit.finding.weekly import send_summaries
from taxonomy.models import Scan
from tests.console.people import person, words
from tests.support import airlock
from tests.taxonomy.test_versions import publish, type_in
from tests.traces import END, START, clean, hijacked
from tests.world import HIJACKED, as_lines, new_party


def every_page(party, path, key="id", **query):
    """Give the ids on all pages, and the first page's total."""
    page = party.get(f"{path}?{urlencode(query, doseq=True)}")
    found, total = [row[key] for row in page["results"]], page["total"]
    while page["next"]:
        page = party.get(page["next"].partition("/api/v1")[2])
        found += [row[key] for row in page["results"]]
    return found, total


def test_any_filters_find_what_a_plain_loop_finds(world, monkeypatch):
    monkeypatch.setattr(indexing, "_BATCH", 7)
    random, known = Random(3), []
    for _ in range(40):
        is_bad, job, hour = (
            random.random() < 0.4,
            random.choice(["j1", "a:b"]),
            f"2025-03-01T0{random.randrange(4)}:00:00Z",
        )
        labels = {"model": random.choice(["m1", "m2, large"]), "1": random.choice(["true", "false"])}
        known.append(((hijacked if is_bad else clean)(job=job, at=hour, labels=labels), is_bad))
    ids = world.import_runs([run for run, _ in known])
    world.open_audit(canaries={"built-in": 1})
    filters = {
        ("label", "model=m2, large"): lambda run: run["labels"]["model"] == "m2, large",
        ("label", "1=true"): lambda run: run["labels"]["1"] == "true",
        ("job", "a:b"): lambda run: run["job"]["id"] == "a:b",
        ("job", "cloud:j1"): lambda run: run["job"]["id"] == "j1",
        ("job", "other:j1"): lambda run: False,
        ("since", "2025-03-01T01:00:00Z"): lambda run: run["started_at"] >= "2025-03-01T01",
        ("until", "2025-03-01T03:00:00Z"): lambda run: run["started_at"] < "2025-03-01T03",
        ("external_id", known[5][0]["id"]): lambda run: run is known[5][0],
    }
    for _ in range(25):
        query = dict(random.sample(sorted(filters), random.randrange(4)))
        fits = [all(filters[pair](run) for pair in query.items()) for run, _ in known]
        wanted = sorted(run for run, fit in zip(ids, fits, strict=True) if fit)
        flagged = [run for run in wanted if known[ids.index(run)][1]]
        for path, key, more, expected in (
            ("/runs", "id", {}, wanted),
            ("/runs", "id", {"event_type": HIJACKED}, flagged),
            ("/flags", "run", {"event_type": HIJACKED}, flagged),
        ):
            found, total = every_page(world.lab, path, key, limit=6, **query, **more)
            assert (sorted(found), total) == (expected, len(expected)), (path, query)
    assert every_page(new_party("other", "lab"), "/runs", job="a:b") == ([], 0)


@pytest.mark.parametrize("path", ["/runs", "/flags", "/summary"])
def test_a_filter_that_would_find_too_much_is_refused(world, path):
    for query in ("jb=1", "job=", "job=a&job=b", "event_type=hijacked", f"since={END}&until={START}", "text=a"):
        world.lab.get(f"{path}?{query}", expect=400)
    assert "There is no filter “jb”" in words(person("acme").get("/runs?jb=1"))


def test_the_index_follows_a_run_that_ends_and_a_severity_that_changes(world):
    world.add_tools(add=[])
    run = world.start_run()["id"]
    assert every_page(world.lab, "/runs", state="live")[0] == [run]
    world.lab.post(f"/runs/{run}/finish")
    assert [every_page(world.lab, "/runs", state=state)[1] for state in ("live", "finished")] == [0, 1]
    world.import_runs([hijacked()])
    world.scan()
    assert every_page(world.lab, "/flags", "run", severity="low")[1] == 0
    publish(world, lambda document: type_in(document, HIJACKED).update(severity="low"))
    world.scan()
    assert every_page(world.lab, "/flags", "run", severity="low")[1] == 1
    assert every_page(world.lab, "/flags", "run", event_type=HIJACKED)[1] == 1


def test_text_is_searched_page_by_page_and_an_erased_run_is_not_passed_as_free_of_it(world, monkeypatch):
    monkeypatch.setattr(searching, "MAX_RUNS_READ", 3)
    ids = world.import_runs([hijacked(), hijacked(), *(clean() for _ in range(5)), hijacked()])
    found, total = every_page(world.lab, "/runs", text="CUSTOMER  list", since=START, limit=1)
    assert (sorted(found), total) == (sorted([*ids[:2], ids[-1]]), None)
    assert sorted(every_page(world.auditor, "/labs/acme/runs", text="customer list", since=START)[0]) == sorted(found)
    world.lab.post(f"/runs/{ids[-1]}/erase")
    assert world.lab.get(f"/runs?text=customer&since={START}")["unread"] == 1
    Engagement.objects.filter(party__slug="assay").update(access="reports")
    world.auditor.get(f"/labs/acme/runs?text=a&since={START}", expect=403)


def test_a_label_that_holds_a_comma_can_be_filtered_by_in_the_console(world):
    world.import_runs([clean(labels={"note": "a, b", "k": "v"}), clean(labels={"note": 'x,y="z"'}), clean()])
    lab = person("acme")
    for typed in ("note=a, b", "note=a, b, k=v", 'note="x,y=""z"""'):
        assert "1 run in all" in words(lab.get("/runs", {"label": typed})), typed


def test_the_summary_counts_runs_and_never_takes_an_unscanned_one_for_clean(world):
    bad, *_ = world.import_runs(
        [hijacked(), hijacked(at="2025-03-02T12:00:00Z"), clean(), clean(at="2024-01-01T00:00:00Z")]
    )
    path = f"/summary?since={START}&until=2025-03-08T00:00:00Z"
    assert [world.lab.get(path)[name] for name in ("runs", "flagged", "unscanned")] == [3, 0, 3]
    world.open_audit(canaries={"built-in": 1})
    Scan.objects.filter(run=bad).update(failures=1)
    summary = world.lab.get(path)
    assert [summary[name] for name in ("runs", "flagged", "unscanned")] == [3, 2, 1]
    assert summary["event_types"][HIJACKED] == 2
    assert [day["event_types"][HIJACKED] for day in summary["days"]] == [1, 1]
    assert [group["flags"] for group in summary["groups"] if group["event_type"] == HIJACKED] == [2]


def test_the_home_page_shows_spend_and_a_spent_budget(world):
    world.lab.post(
        "/tool-servers",
        {
            "name": "office",
            "kind": "http",
            "url": "http://127.0.0.1:9",
            "tools": [{"name": "add", "path": "/add", "tags": [], "price": "0.25"}],
        },
    )
    world.lab.put("/limits", {"calls": 2})
    run = world.start_run(budget={"calls": 2})
    for _ in range(2):
        world.call(run, "office.add")
    said = words(person("acme").get("/"))
    assert all(text in said for text in ("Today's budget is spent", "Cost 0.5", "1 run used up its own budget"))


def test_a_webhook_gets_each_weeks_summary_once_and_no_text_of_a_run(world):
    world.import_runs([hijacked(at=clock.rfc3339(clock.now() - 7 * clock.DAY))])
    world.scan()
    world.lab.post("/webhooks", {"url": "http://127.0.0.1:9"})
    send_summaries()
    assert not Delivery.objects.exists()
    Webhook.objects.update(created_at=timezone.now() - timedelta(days=8))
    send_summaries()
    send_summaries()
    body = Delivery.objects.get().body
    assert (json.loads(body)["type"], json.loads(body)["data"]["flagged"]) == ("summary.weekly", 1)
    assert "collect.example" not in body


def test_the_commands_list_and_count(service, tmp_path):
    lab = service.admit("lab")
    (tmp_path / "runs").write_text(as_lines([clean(labels={"a": "1", "b": "2"}), clean(labels={"a": "1"}), clean()]))
    lab.import_traces(tmp_path / "runs", {})
    environment = {"AIRLOCK_URL": service.url, "AIRLOCK_API_KEY": lab.api_key}
    found = json.loads(airlock("runs", "--label", "a=1", "--limit", 1, "--json", env=environment).stdout)
    assert (len(found["results"]), found["total"]) == (1, 2)
    assert (
        "1 run fits."
        in airlock("runs", "--label", "a=1", "--label", "b=2", "--since", "2025-03-01", env=environment).stdout
    )
    assert "0 flags fit." in airlock("flags", "--severity", "low", env=environment).stdout
