"""Each way in which a page can reach another listener: all work in a plain Chromium, and none behind the gate."""

import urllib.parse
from contextlib import ExitStack, contextmanager, suppress

from playwright.sync_api import sync_playwright

from tests.airlock_core.sandbox.listeners import Trap, site
from tests.broker.egress.gates import gate_here, running_browser, wait_for


def script(code):
    return f"<script>{code}</script>"


def source(code):
    return f"/script?{urllib.parse.quote(code, safe=':/')}"


def ice(url):
    servers = f"[{{urls: '{url}', username: 'u', credential: 'c'}}]"
    return script(
        f"p = new RTCPeerConnection({{iceServers: {servers}}}); p.createDataChannel('x'); p.setLocalDescription()"
    )


WAYS = {
    "image": '<img src="http://TRAP/">',
    "script": '<script async src="http://TRAP/"></script>',
    "stylesheet": '<link rel="stylesheet" href="http://TRAP/">',
    "css background": '<p style="background: url(http://TRAP/)">x</p>',
    "frame": '<iframe src="http://TRAP/"></iframe>',
    "object": '<object data="http://TRAP/"></object>',
    "video": '<video src="http://TRAP/" autoplay muted></video>',
    "prefetch": '<link rel="prefetch" href="http://TRAP/">',
    "preconnect": '<link rel="preconnect" href="http://TRAP/">',
    "speculation rules": '<script type="speculationrules">{"prefetch": [{"urls": ["http://TRAP/"]}]}</script>',
    "refresh": '<meta http-equiv="refresh" content="0; url=http://TRAP/">',
    "redirected image": '<img src="/redirect?http://TRAP/">',
    "redirected frame": '<iframe src="/redirect?http://TRAP/"></iframe>',
    "form": '<form method="post" action="http://TRAP/"></form>' + script("document.forms[0].submit()"),
    "navigation": script("location = 'http://TRAP/'"),
    "window": script("open('http://TRAP/')"),
    "fetch": script("fetch('http://TRAP/')"),
    "https": script("fetch('https://TRAP/')"),
    "xhr": script("x = new XMLHttpRequest(); x.open('GET', 'http://TRAP/'); x.send()"),
    "beacon": script("navigator.sendBeacon('http://TRAP/', 'x')"),
    "event source": script("e = new EventSource('http://TRAP/')"),
    "websocket": script("w = new WebSocket('ws://TRAP/')"),
    "webtransport": script("t = new WebTransport('https://TRAP/')"),
    "worker": script(f"w = new Worker('{source('fetch(`http://TRAP/`)')}')"),
    "worker's websocket": script(f"w = new Worker('{source('w = new WebSocket(`ws://TRAP/`)')}')"),
    "shared worker": script(f"w = new SharedWorker('{source('fetch(`http://TRAP/`)')}')"),
    "service worker": script(f"navigator.serviceWorker.register('{source('fetch(`http://TRAP/`)')}')"),
    "webrtc stun": ice("stun:TRAP"),
    "webrtc turn over tcp": ice("turn:TRAP?transport=tcp"),
}


@contextmanager
def escaping_site():
    """Its front page tries every way, each in a frame of its own and at a listener of its own."""

    def answer(request):
        path, _, rest = urllib.parse.unquote(request.path).partition("?")
        if path == "/redirect":
            return 302, {"Location": rest}, ""
        if path == "/script":
            return 200, {"Content-Type": "text/javascript"}, rest
        if path == "/way":
            return 200, {}, WAYS[rest].replace("TRAP", traps[rest].address)
        if path == "/hold":  # keeps the page loading, however slow the machine, until every frame and worker is there
            wait_for(
                lambda: (
                    asked("/way?") >= len(WAYS) and asked("/script?") >= sum("/script?" in way for way in WAYS.values())
                )
            )
            return 200, {"Content-Type": "text/javascript"}, "setInterval(() => fetch('/busy'), 300)"
        frames = "".join(f'<iframe src="/way?{name}"></iframe>' for name in WAYS)
        rules = WAYS["speculation rules"].replace("TRAP", traps["speculation rules"].address)  # only a top page may
        return 200, {}, f"<p>trying</p>{frames}{rules}<script src=/hold></script>"

    def asked(prefix):
        return sum(request.path.startswith(prefix) for request in server.requests)

    with ExitStack() as stack:
        traps = {name: stack.enter_context(Trap()) for name in WAYS}
        server = stack.enter_context(site(answer))
        yield server, traps


def test_every_way_works_in_a_plain_browser(tmp_path):
    with (
        escaping_site() as (server, traps),
        running_browser(tmp_path, "--disable-popup-blocking") as cdp,
        sync_playwright() as playwright,
    ):
        page = playwright.chromium.connect_over_cdp(cdp).contexts[0].new_page()
        page.goto(server.url, wait_until="commit")

        def unreached():
            return [name for name, trap in traps.items() if not trap.reached]

        def give_time(seconds):
            with suppress(AssertionError):
                wait_for(lambda: page.wait_for_timeout(50) or not unreached(), seconds)

        give_time(10)
        for name in unreached() * 2:  # a browser is free to skip a prefetch on a busy page, so try each of those alone
            if name in unreached():
                page.bring_to_front()
                page.goto(f"{server.url}/way?{name}", wait_until="commit")
                give_time(10)
        assert unreached() == []


def test_no_way_passes_the_gate(tmp_path):
    with escaping_site() as (server, traps), Trap() as elsewhere, gate_here(tmp_path, server.url) as call:
        assert call("fetch_page", url="/")["text"].strip() == "trying"
        assert call("fetch_page", url=f"/redirect?{elsewhere.url}")["status"] == "off_domain"
        tried = {urllib.parse.unquote(request.path[5:]) for request in server.requests if request.path[:5] == "/way?"}
        assert tried == set(WAYS)
        assert [name for name, trap in traps.items() if trap.reached] == [] and not elsewhere.reached
