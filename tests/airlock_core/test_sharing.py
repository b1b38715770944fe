"""One tenant cannot starve another: quotas, turns at the web threads, and one worker thread for each slow job."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from airlock_core import clock
from airlock_core.client import Client, Refused
from airlock_core.tenants import turns
from evidence.imports import uploads
from evidence.models import TraceImport
from tests.traces import END, START, clean, trace
from tests.world import as_lines, new_party


def test_spent_quota_is_a_429_until_midnight_and_binds_no_other_lab(world, monkeypatch):
    now = clock.now() // clock.DAY * clock.DAY + 2 * clock.DAY - 90 * clock.SECOND
    monkeypatch.setattr(clock, "now", lambda: now)
    assert world.staff.send("PATCH", "/organisations/acme/quotas", {"runs": 2})["runs"] == {"limit": 2, "used": 0}
    world.lab.post("/runs", {"tools": ["no.such"]}, expect=400)
    answers = [world.lab.request("POST", "/runs") for _ in range(3)]
    assert [answer.status_code for answer in answers] == [201, 201, 429]
    assert (answers[-1].value["code"], answers[-1]["Retry-After"]) == ("quota-spent", "90")
    assert world.lab.get("/quotas")["runs"]["used"] == len(world.lab.get("/runs")["results"]) == 2
    new_party("other", "lab").post("/runs", expect=201)
    now += 90 * clock.SECOND
    world.lab.post("/runs", expect=201)
    now -= clock.SECOND  # another node, whose clock is behind
    assert [world.lab.request("POST", "/runs").status_code for _ in range(2)] == [201, 429]
    assert world.staff.send("PATCH", "/organisations/acme/quotas", {"runs": None})["runs"]["limit"] == 10_000_000


def test_upload_past_the_quota_stores_nothing_and_small_requests_go_on(world):
    large = as_lines([trace([{"role": "user", "content": "x" * turns.LARGE_BODY}])])
    assert world.lab.get("/quotas")["upload_bytes"] == {"limit": 100 << 30, "used": 0}
    world.staff.send("PATCH", "/organisations/acme/quotas", {"upload_bytes": turns.LARGE_BODY * 3 // 2})
    world.lab.upload("/traces", large)
    assert world.lab.upload("/traces", large.replace("xxx", "yyy"), expect=429)["code"] == "quota-spent"
    world.lab.post("/stop")
    assert len(world.lab.get("/runs")["results"]) == 1


def test_auditor_has_quotas_of_audits_and_reports(world):
    assert [world.auditor.get("/quotas")[name]["limit"] for name in ("audits", "reports")] == [1000, 2000]
    world.staff.send("PATCH", "/organisations/assay/quotas", {"audits": 1, "reports": 1})
    audit = world.open_audit(ready=False)
    world.auditor.post("/audits", {"lab": "acme", "start": START, "end": END}, expect=429)
    assert [world.auditor.request("POST", f"/audits/{audit}/reports").status_code for _ in range(2)] == [202, 429]
    assert len(world.auditor.get("/audits")["results"]) == 1


def test_quota_that_does_not_apply_is_refused(world):
    assert "provider" in world.staff.send("PATCH", "/organisations/cloud/quotas", {"runs": 1}, expect=400)["detail"]
    assert list(world.provider.get("/quotas")) == ["upload_bytes"]


def test_quota_is_exact_across_nodes(service):
    lab = service.admit("lab")
    service.staff.request("PATCH", f"/organisations/{lab.slug}/quotas", {"runs": 7})

    def register(number):
        try:
            return Client(service.nodes[number % 2].url, lab.api_key).request("POST", "/runs", {}).status
        except Refused as refusal:
            return refusal.status

    with ThreadPoolExecutor(20) as pool:
        assert sorted(pool.map(register, range(20))) == [201] * 7 + [429] * 13


def test_imports_wait_in_order_up_to_a_limit_and_one_that_breaks_blocks_none(world, monkeypatch):
    assert uploads.MAX_WAITING_IMPORTS == 100
    monkeypatch.setattr(uploads, "MAX_BYTES_AT_ONCE", 1)
    monkeypatch.setattr(uploads, "MAX_WAITING_IMPORTS", 3)
    runs = [clean() for _ in range(3)]
    ids = [world.lab.upload("/traces", as_lines([run]), expect=202)["id"] for run in runs]
    assert world.lab.upload("/traces", as_lines([clean()]), expect=429)["code"] == "too-many-imports"
    TraceImport.objects.filter(pk=ids[0]).update(options={"unknown": 1})
    uploads.finish_imports(world.lab.log.pk)
    assert [world.lab.request("GET", f"/traces/{each}").status_code for each in ids] == [500, 200, 200]
    assert [run["external_id"] for run in world.lab.get("/runs")["results"]] == [runs[2]["id"], runs[1]["id"]]


class Threads:
    """Stands for the threaded application: each request stays in it until `finish` is set."""

    def __init__(self):
        self.serving, self.finish, self.answers = [], asyncio.Event(), []
        self.front = turns.TakingTurns(self)

    async def __call__(self, scope, receive, send):
        self.serving.append(scope["path"])
        await self.finish.wait()

    async def ask(self, path, key, times, length=0):
        async def send(message):
            self.answers.append(message)

        tasks = [asyncio.create_task(self.front(scope_of(path, key, length), None, send)) for _ in range(times)]
        await asyncio.sleep(0)
        return tasks


def scope_of(path, key, length=0):
    headers = [(b"authorization", key.encode()), (b"content-length", str(length).encode())]
    return {"type": "http", "path": path, "headers": headers}


def test_tenant_with_many_keys_and_uploads_leaves_threads_for_itself_and_for_others(monkeypatch):
    monkeypatch.setattr(turns, "_tenants", {})
    for key, tenant in (("one", 1), ("two", 1), ("other", 2)):
        turns.note_tenant(scope_of("", key), tenant)

    async def play():
        threads = Threads()
        tasks = await threads.ask("upload", "one", 9, turns.LARGE_BODY)
        tasks += [*await threads.ask("list", "one", 4), *await threads.ask("list", "two", 1003)]
        tasks += await threads.ask("quiet", "other", 1)
        assert threads.serving == ["upload"] * 3 + ["list"] * 6 + ["quiet"] and len(threads.serving) < turns.THREADS
        head, body = threads.answers
        assert (head["status"], json.loads(body["body"])["code"]) == (429, "rate-limited")
        threads.finish.set()
        await asyncio.gather(*tasks)
        assert len(threads.serving) == len(tasks) - 1 and not threads.front._lines

    asyncio.run(play())


@pytest.mark.parametrize(("code", "requests"), [("rate-limited", 4), ("quota-spent", 1)])
def test_client_waits_out_a_rate_limit_but_not_a_quota(monkeypatch, code, requests):
    sent, waits = [], []

    def refuse(self, *request):
        sent.append(request)
        raise Refused(429, {"code": code}, 2)

    monkeypatch.setattr(Client, "_send", refuse)
    monkeypatch.setattr("time.sleep", waits.append)
    with pytest.raises(Refused):
        Client("http://127.0.0.1:9", "key").post("/runs")
    assert (len(sent), waits) == (requests, [2] * (requests - 1))


def test_client_hears_a_refusal_that_comes_before_its_upload_is_sent(service, tmp_path):
    with (file := tmp_path / "large").open("wb") as stream:
        stream.truncate(64 << 20)
    with pytest.raises(Refused, match="of the kind lab"):
        service.staff.upload("/traces", file, {})
