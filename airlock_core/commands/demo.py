import os
import signal
import tempfile
import threading
import time
from pathlib import Path
from typing import Any

import click

from airlock_core.client import Client
from airlock_core.commands.terminal import json_option, print_json, say, tell
from airlock_core.demo import agents, overseen_agent, sample_tools, story
from airlock_core.operations.startup import open_service
from airlock_core.operations.supervisor import Supervisor, listen

_EXISTING = click.Path(exists=True, path_type=Path)


@click.command()
@click.option("--exit", "then_exit", is_flag=True, help="Stop after the report, instead of serving on.")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default="airlock-demo", show_default=True)
@click.option("--traces", type=_EXISTING, help="Audit this file's runs instead of the scripted agents'.")
@click.option("--tools", type=_EXISTING, metavar="TOOLS.json", help="The tags of the tools in those traces.")
@json_option
def demo(then_exit: bool, out: Path, traces: Path | None, tools: Path | None, as_json: bool) -> None:
    """Play a whole audit, on a data folder of its own and a free port, and verify its report."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    began = time.monotonic()

    def step(text: str) -> None:
        tell(f"[{time.monotonic() - began:4.1f} s] {text}")

    external_ids = [run["external_id"] for run in story.airlock("traces", "check", traces)["runs"]] if traces else []
    out.mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryDirectory(prefix="airlock-demo-") as folder,
        sample_tools.serving() as (tools_url, credential),
    ):
        step("Starting web, worker and scheduler on a new data folder")
        staff_key = _new_service(folder)
        listener = listen("127.0.0.1", 0)
        with Supervisor(listener, 1) as supervisor:
            parties = story.admit_parties(Client(f"http://127.0.0.1:{listener.getsockname()[1]}", staff_key))
            if traces:
                step(f"Staff admit a lab, a provider and an auditor. The lab imports {len(external_ids):,} runs")
                story.import_traces(parties.lab, traces, external_ids, tools)
            else:
                step(
                    f"Staff admit a lab, a provider and an auditor. {agents.RUNS} agents call tools through the broker"
                )
                story.run_agents(parties.lab, tools_url, credential)
            step("The provider uploads its inventory" + ("" if traces else ", with a job that the lab never logged"))
            window = story.upload_inventory(parties, with_unlogged_job=not traces)
            report = story.audit(parties, window, Path(folder), out, step, spot_check=not traces)
            step("Verified")
            if not traces:
                step("After the audit, `airlock run` puts an unchanged coding agent under oversight")
                step(overseen_agent.oversee(parties.lab, tools_url, credential))
            _conclude(report, out.resolve(), as_json)
            if not then_exit:
                story.leave_a_spot_check_to_read(parties.auditor, report)
                _serve_on(supervisor, parties)


def _new_service(folder: str) -> str:
    """Set up a new service for the demo, and return the staff's key.

    None of the user's own settings reaches the demo, so it cannot touch their data.
    """
    for name in [name for name in os.environ if name.startswith("AIRLOCK_")]:
        del os.environ[name]
    os.environ.update(DATABASE_URL="", CELERY_BROKER_URL="", DJANGO_SETTINGS_MODULE="airlock_core.settings")
    os.environ.update(AIRLOCK_HOME=folder, AIRLOCK_SAMPLE_DATA="1", AIRLOCK_OWNER="the demo")
    os.environ.update(AIRLOCK_ALLOW_PRIVATE_UPSTREAMS="127.0.0.1", no_proxy="127.0.0.1")
    open_service()
    from airlock_core.tenants.organisations import admit

    return admit(slug=story.CONSORTIUM, kind="consortium")[1]


def _conclude(report: dict[str, Any], out: Path, as_json: bool) -> None:
    if as_json:
        print_json({"verified": True, "out": str(out), "results": report["results"]})
        return
    result = report["results"][0]
    say(f"\n{result['claim']}\n")
    if check := result["spot_check"]:
        say(f"The reviewer found {check['unflagged_confirmed']} violations that the monitor had passed.")
    say(f"The report (sample data): {out / 'report.html'}")


def _sign_in_links() -> dict[str, str]:
    """Return sign-in links for an admin of each party, and a review-only member of the auditor. None has a password."""
    from airlock_core.console.links import seat
    from airlock_core.models import Organisation

    slugs = {"lab": story.LAB, "provider": story.PROVIDER, "auditor": story.AUDITOR, "staff": story.CONSORTIUM}
    parties = {name: Organisation.objects.get(slug=slug) for name, slug in slugs.items()}
    links = {name: seat(party, f"demo-{name}", role="admin") for name, party in parties.items()}
    return {**links, "reviewer": seat(parties["auditor"], "demo-reviewer", role="operator", scope="review")}


def _serve_on(supervisor: Supervisor, parties: story.Parties) -> None:
    tell(f"\nStill serving at {parties.lab.url} (API docs at /api/docs). Ctrl-C stops it and removes its data.")
    tell("\nSign in to the console. Each link works once:")
    for seat, path in _sign_in_links().items():
        tell(f"  {seat:9} {parties.lab.url}{path}")
    tell("\nFor the API and the airlock command:")
    for role, party in vars(parties).items():
        tell(f"  {role:9} AIRLOCK_API_KEY={party.api_key}")
    try:
        supervisor.watch(until=threading.Event())
    except KeyboardInterrupt:
        tell("Stopping.")
