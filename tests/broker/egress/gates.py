"""A real gate with a real Chromium, in front of a site that the test serves."""

import asyncio
import io
import os
import re
import socket
import subprocess
import sys
import time
import urllib.parse
from contextlib import contextmanager
from html import escape
from unittest import mock

import psutil
from mcp import Client

from broker.egress.gate import Gate
from broker.egress.settings import read_settings
from tests.support import ROOT, program


def chromium():
    return program("chromium", "google-chrome", "chromium-browser")


def browser_with(folder, flags, without="--none"):
    """Chromium with more flags, and without one of the gate's, as when a managed policy overrules it."""
    path = folder / "browser"
    dropping = f'for word; do shift; case "$word" in {without}*) ;; *) set -- "$@" "$word";; esac; done'
    path.write_text(f'#!/bin/sh\n{dropping}\nexec {chromium()} "$@" {flags}\n')
    path.chmod(0o755)
    return str(path)


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value


def results_page(query, links):
    rows = "".join(
        f'<div><a href="{link}"><h3>Title {n}</h3></a><p>About {escape(query)}</p></div>'
        for n, link in enumerate(links)
    )
    return f'<title>{escape(query)}</title><a href="/x"><h3>Advert</h3></a><div id="search">{rows}</div>'


def query_of(request):
    return urllib.parse.parse_qs(urllib.parse.urlsplit(request.path).query).get("q", [""])[0]


class GateProcess:
    def __init__(self, folder, domain, **settings):
        self.folder = folder
        self.log = folder / "gate.log"
        self.port = 0
        self.no_browser = socket.socket()  # bound and not listening: the test's own port, with nothing to attach to
        self.no_browser.bind(("127.0.0.1", 0))
        self.env = {
            **{name: value for name, value in os.environ.items() if not name.startswith(("AIRLOCK_", "XDG_"))},
            "HOME": str(folder),
            "PYTHONPATH": str(ROOT),
            "AIRLOCK_EGRESS_DOMAIN": domain,
            "AIRLOCK_EGRESS_BROWSER": chromium(),
            "AIRLOCK_EGRESS_RATE": "6000",
            "CHROME_CDP_URL": f"http://127.0.0.1:{self.no_browser.getsockname()[1]}",
            "CHROME_PROFILE": str(folder / "profile"),
            **settings,
        }

    def start(self):
        self.log.write_text("")
        with self.log.open("a") as log:
            command = [sys.executable, "-m", "airlock_core", "egress", "serve", "--port", str(self.port)]
            self.process = subprocess.Popen(command, env=self.env, stdout=log, stderr=log)
        wait_for(lambda: "/mcp/" in self.log.read_text() or self.process.poll() is not None)
        found = re.search(r"http://127.0.0.1:(\d+)/mcp/", self.log.read_text())
        assert found, self.log.read_text()
        self.url, self.port = found[0], int(found[1])

    def stop(self):
        self.process.terminate()
        self.process.wait(60)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        self.no_browser.close()

    def call(self, tool, **arguments):
        async def main():
            async with Client(self.url) as client:
                return await client.call_tool(tool, arguments)

        result = asyncio.run(main())
        assert result.is_error == ("error" in result.structured_content)
        return result.structured_content

    def children(self):
        """The browser's driver, then the browser."""
        (driver,) = psutil.Process(self.process.pid).children()
        (browser,) = driver.children()
        return driver, browser


@contextmanager
def gate_here(folder, domain, **settings):
    """The same gate in this process, without its server. Gives a function that calls a tool."""
    unstarted = GateProcess(folder, domain, **settings)
    gate = Gate(read_settings(unstarted.env), io.StringIO())
    with unstarted.no_browser, mock.patch.dict(os.environ, unstarted.env, clear=True), asyncio.Runner() as runner:
        try:
            yield lambda tool, **arguments: runner.run(gate.answer(tool, arguments))
        finally:
            runner.run(gate.close())


@contextmanager
def running_browser(folder, *flags):
    """One that the gate did not start. It resolves no name, so it reaches only the test's own listeners."""
    profile = folder / "running"
    quiet = ["--disable-background-networking", "--disable-features=WebRtcHideLocalIpsWithMdns", "--no-first-run"]
    quiet += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-sandbox", "--password-store=basic"]
    command = [chromium(), "--headless", "--remote-debugging-port=0", f"--user-data-dir={profile}", *quiet, *flags]
    env = {"HOME": str(folder), "PATH": os.environ["PATH"]}
    with subprocess.Popen([*command, "about:blank"], env=env, stderr=subprocess.DEVNULL) as process:
        try:
            ports = profile / "DevToolsActivePort"
            yield f"http://127.0.0.1:{wait_for(lambda: ports.exists() and ports.read_text()).split()[0]}"
        finally:
            process.terminate()
