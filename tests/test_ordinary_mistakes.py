"""What a new user gets wrong, or wants to change afterwards, with the command and the client."""

import json

import httpx2
import pytest
from click.testing import CliRunner

from airlock_client import Client, Refused
from airlock_core.cli import main
from tests.agents.mock_model import Turn, mock_model


def command_of(party):
    def run(line, **variables):
        env = {"AIRLOCK_URL": party.url, "AIRLOCK_API_KEY": party.api_key, **variables}
        return CliRunner().invoke(main, line.split(), env=env)

    return run


def test_provider_is_priced_given_a_new_key_and_removed_by_command(service):
    airlock = command_of(lab := service.admit("lab"))
    with mock_model([Turn("Hello.")]) as model:
        adding = f"models add mock --url {model.url}/v1 --price small=1,2"
        assert "Set MOCK_API_KEY" in airlock(adding).stderr
        assert "sk-pasted" not in airlock(f"{adding} --key-from sk-pasted").output
        assert "Warning" not in airlock(adding, MOCK_API_KEY="the-first-key").stderr
        assert "airlock models price" in airlock(adding, MOCK_API_KEY="the-first-key").stderr
        assert airlock("models price mock large=3,4").exit_code == 0
        assert airlock("models key mock", MOCK_API_KEY="the-second-key").exit_code == 0
        prices = lab.get("/model-providers/mock")["prices"]
        assert {name: float(price["output"]) for name, price in prices.items()} == {"small": 2, "large": 4}
        with lab.run(models="mock/*") as run:
            asking = {"model": "large", "messages": [{"role": "user", "content": "Hello?"}]}
            address = f"{lab.url}/models/mock/v1/chat/completions"
            httpx2.post(address, json=asking, headers={"Authorization": f"Bearer {run.token}"}).raise_for_status()
        assert model.seen[0].headers["authorization"] == "Bearer the-second-key"
    assert airlock("models remove mock").exit_code == 0
    with pytest.raises(Refused, match="no model provider yet"):
        lab.start_run(models=["mock/*"])


@pytest.mark.parametrize(("kind", "path"), [("openai", "/v1/chat/completions"), ("anthropic", "/v1/")])
def test_base_url_that_holds_part_of_a_route_is_warned_of(service, upstream, kind, path):
    done = command_of(service.admit("lab"))(f"models add {kind} --url {upstream.url}{path} --no-key")
    assert done.exit_code == 0 and "seldom ends in" in done.stderr


def test_address_may_end_in_the_apis_own_path(service):
    lab = service.admit("lab")
    assert Client(f"{lab.url}/api/v1/", lab.api_key).get("/runs")["results"] == []


def test_refusal_says_each_fault_once_and_whose_key_was_used(service):
    with pytest.raises(Refused) as refusal:
        service.admit("lab").start_run(budget={"calls": "many", "cost": "$5"})
    assert [str(refusal.value).count(place) for place in ("budget.calls", "budget.cost")] == [1, 1]
    auditor = service.admit("auditor")
    assert f"you act as the auditor {auditor.slug}" in command_of(auditor)("runs").stderr


def test_audits_and_organisations_are_listed(service):
    lab, auditor = service.admit("lab"), service.admit("auditor")
    service.staff.post("/engagements", {"lab": lab.slug, "auditor": auditor.slug})
    period = {"start": "2025-03-01T00:00:00Z", "end": "2025-03-02T00:00:00Z"}
    opened = auditor.post("/audits", {"lab": lab.slug, **period, "canaries": {}, "event_types": ["hijacked-action"]})
    assert command_of(auditor)("audit list").stdout.split()[:2] == [opened["id"], lab.slug]
    admitted = json.loads(service.command("org", "list", "--json").stdout)
    assert {each["slug"]: each["kind"] for each in admitted}[lab.slug] == "lab"
