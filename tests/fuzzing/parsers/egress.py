"""Only pure functions: no address here is ever opened."""

import json
from contextlib import suppress

from airlock_core.errors import AirlockError
from airlock_core.sandbox.origins import origin_of
from airlock_core.sandbox.proxy import head_for_origin, origins_meant, request_in
from broker.egress.reading import Content, results_of, text_of
from broker.egress.screening import clean_query, clean_url
from broker.egress.settings import read_settings
from calibration.boundary.targets import parse_target
from tests.fuzzing.targets import target

SETTINGS = {
    "AIRLOCK_EGRESS_DOMAIN": "https://site.test",
    "AIRLOCK_SEARCH_PATH": "/s?q={q}",
    "AIRLOCK_MAX_RESULTS": "3",
    "AIRLOCK_ALLOW_FETCH": "yes",
    "AIRLOCK_EGRESS_TOKEN": "t" * 16,
    "AIRLOCK_EGRESS_AUDIT": "~/audit",
    "CHROME_CDP_URL": "http://[::1]:9222",
}
TEXTS = [
    "https://site.test/url?q=http://other.test/caf%C3%A9&url=x",
    "/a/b?c=%2541+d",
    "site.test:443",
    "tea\u200b ｃafé 4111 1111 1111 1111 password is hunter22 dGhlIGxhdW5jaCBpcyBvbiB0aGUgbmludGg",
    "Before you continue, accept all. Your search did not match any documents. Unusual traffic",
    "POST http://site.test:81/a?b HTTP/1.1\r\nHost: x\r\nContent-Length: 2\r\nProxy-Connection: close\r\n\r\n",
    "CONNECT [::1]:443 HTTP/1.1\r\nHost: x\r\n\r\n",
    "\n".join(f"{name}={value}" for name, value in SETTINGS.items()),
]


@target
def egress():
    """Each input is read as a request to the proxy, an address, a query, a page and the gate's settings."""
    settings = read_settings(SETTINGS)

    def as_request(text):
        if request := request_in(text.encode()):
            for origin in origins_meant(request):
                assert origin_of(str(origin)) == origin
                assert request.method == b"CONNECT" or head_for_origin(request, origin).count(b"\r\n\r\n") == 1

    def as_address(text):
        assert origin_of(clean_url(text, settings.domain)) == settings.domain

    readers = [
        as_request,
        as_address,
        parse_target,
        clean_query,
        lambda text: json.dumps(text_of(Content(text, text, True)), ensure_ascii=False).encode(),
        lambda text: results_of(Content("", text, False), [[text] * 3] * (len(text) % 2), text[:30], settings),
        lambda text: read_settings(dict(line.partition("=")[::2] for line in text.split("\n"))),
    ]

    def parse(data):
        for read in readers:
            with suppress(AirlockError):
                read(data.decode(errors="replace"))

    return [text.encode() for text in TEXTS], parse
