"""How the standard library's HTTP client is fitted, for commands that talk to a service or a model."""

import http.client
import ssl
import urllib.request
from contextlib import suppress
from typing import Any


class NoRedirects(urllib.request.HTTPRedirectHandler):
    """Refuses redirects, since one would carry the key to another address."""

    def redirect_request(self, *args: Any, **kwargs: Any) -> None:
        return None


class _HearsRefusals(http.client.HTTPConnection):
    """Reads the answer even when sending fails.

    The service may refuse an upload and hang up before it is all sent. Its answer is still there to read.
    """

    def request(self, *arguments: Any, **options: Any) -> None:
        self.connect()
        with suppress(BrokenPipeError, ConnectionResetError, ssl.SSLEOFError):
            super().request(*arguments, **options)


class _HearsRefusalsSecurely(_HearsRefusals, http.client.HTTPSConnection):
    pass


class Connections(urllib.request.HTTPHandler, urllib.request.HTTPSHandler):
    def http_open(self, request: urllib.request.Request) -> http.client.HTTPResponse:
        return self.do_open(_HearsRefusals, request)

    def https_open(self, request: urllib.request.Request) -> http.client.HTTPResponse:
        return self.do_open(_HearsRefusalsSecurely, request)
