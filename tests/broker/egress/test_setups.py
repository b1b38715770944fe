"""Gates with other settings: attached, overruled, without a browser, behind a token, signed in."""

import configparser
import json
import plistlib
import subprocess
import sys
import urllib.error
import urllib.request

import pytest

from broker.egress.confinement import CONFINING_FLAGS
from tests.airlock_core.sandbox.listeners import Trap, self_signed, site
from tests.broker.egress.gates import GateProcess, browser_with, gate_here, running_browser
from tests.support import ROOT


def egress(gate, *arguments):
    command = [sys.executable, "-m", "airlock_core", "egress", *arguments]
    return subprocess.run(command, env=gate.env, capture_output=True, text=True, timeout=120)


def test_confined_browser_is_attached_to(tmp_path):
    with site() as server, running_browser(tmp_path, *CONFINING_FLAGS) as cdp:
        with gate_here(tmp_path, server.url, CHROME_CDP_URL=cdp) as call:
            status = call("gate_status")
            assert (status["browser"], status["confined"]) == ("attached", True)
            assert call("fetch_page", url="/")["text"] == "hello"
        assert urllib.request.urlopen(f"{cdp}/json/version").status == 200  # it is not the gate's to close


def test_unconfined_browser_needs_the_setting_and_is_reported(tmp_path):
    with site() as server, running_browser(tmp_path) as cdp:
        with gate_here(tmp_path, server.url, CHROME_CDP_URL=cdp) as call:
            assert call("search", query="tea")["status"] == "browser_unconfined"
            assert server.requests == []
        with gate_here(tmp_path, server.url, CHROME_CDP_URL=cdp, AIRLOCK_EGRESS_ATTACH_UNCONFINED="1") as call:
            status = call("gate_status")
            assert (status["ready"], status["confined"], status["attach_unconfined"]) == (True, False, True)
            assert "webrtc" in status["warning"]
            assert call("fetch_page", url="/")["text"] == "hello"


def test_launched_browser_that_ignores_a_flag_is_not_used(tmp_path):
    browser = browser_with(tmp_path, "--disable-features=WebRtcHideLocalIpsWithMdns", without="--webrtc")
    with Trap() as domain, gate_here(tmp_path, domain.url, AIRLOCK_EGRESS_BROWSER=browser) as call:
        assert call("search", query="tea")["status"] == "browser_unconfined"
        assert not domain.reached


def test_token_opens_the_gate_to_a_container_and_without_a_browser_nothing_leaves(tmp_path):
    def call(token, tool="search"):
        body = {
            "jsonrpc": "2.0",
            "id": 1,
            "method": "tools/call",
            "params": {"name": tool, "arguments": {"query": "tea"}},
        }
        headers = {"Host": "host.docker.internal:9100", "Authorization": f"Bearer {token}"}
        headers |= {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
        with urllib.request.urlopen(urllib.request.Request(gate.url, json.dumps(body).encode(), headers)) as answer:
            return json.load(answer)["result"]["structuredContent"]["status"]

    settings = {
        "AIRLOCK_EGRESS_TOKEN": "t" * 16,
        "AIRLOCK_EGRESS_BROWSER": "no-such-browser",
        "AIRLOCK_EGRESS_RATE": "1",
    }
    settings |= {"AIRLOCK_ALLOW_FETCH": "0", "AIRLOCK_EGRESS_AUDIT": str(tmp_path / "audit")}
    with Trap() as domain, GateProcess(tmp_path, domain.url, **settings) as gate:
        with pytest.raises(urllib.error.HTTPError, match="401"):
            call("wrong")
        statuses = [call("t" * 16), call("t" * 16), call("t" * 16, "fetch_page")]
        assert statuses == ["browser_down", "rate_limited", "fetch_disabled"] and not domain.reached
        assert [json.loads(line)["status"] for line in (tmp_path / "audit").read_text().splitlines()] == statuses
        del gate.env["AIRLOCK_EGRESS_TOKEN"]
        assert "AIRLOCK_EGRESS_TOKEN" in egress(gate, "serve", "--host", "gate.invalid", "--port", "0").stderr


def test_sign_in_over_https_lasts_into_the_gate(tmp_path):
    def answer(request):
        page = f'{request.headers.get("Cookie", "nobody")}<img src="{elsewhere.url}">'
        return 200, {"Set-Cookie": "__Host-user=ada; Max-Age=9999; Secure; Path=/"} if request.path == "/" else {}, page

    with Trap() as elsewhere, site(answer, self_signed(tmp_path)) as server:
        browser = browser_with(tmp_path, "--headless --dump-dom --ignore-certificate-errors")
        gate = GateProcess(tmp_path, server.url, AIRLOCK_EGRESS_BROWSER=browser)
        ran = egress(gate, "login")
        assert ran.returncode == 0 and f"Refused {elsewhere.address}" in ran.stderr
        browser_with(tmp_path, "--ignore-certificate-errors")
        with gate.no_browser, gate_here(tmp_path, server.url, AIRLOCK_EGRESS_BROWSER=browser) as call:
            assert call("fetch_page", url="/who")["text"] == "__Host-user=ada"
        assert not elsewhere.reached


def test_service_files_start_the_gate_and_keep_it_up(tmp_path):
    unit = configparser.ConfigParser(interpolation=None)
    unit.read(ROOT / "deploy/egress/airlock-egress.service")
    assert unit["Service"]["ExecStart"].endswith("airlock egress serve") and unit["Service"]["Restart"] == "always"
    job = plistlib.loads((ROOT / "deploy/egress/org.airlock.egress.plist").read_bytes())
    for folder in (".local/bin", ".config/airlock", "Library/Logs"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / ".config/airlock/egress.env").write_text("AIRLOCK_MAX_RESULTS=3\n")
    (tmp_path / ".local/bin/airlock").write_text('#!/bin/sh\necho "$@" $AIRLOCK_MAX_RESULTS >&2\n')
    (tmp_path / ".local/bin/airlock").chmod(0o755)
    subprocess.run(job["ProgramArguments"], env={"HOME": str(tmp_path)}, check=True)
    assert job["KeepAlive"] and (tmp_path / "Library/Logs/airlock-egress.log").read_text() == "egress serve 3\n"
