"""How bodies are read and written."""

from collections.abc import Iterable
from typing import IO, Any

from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import BaseParser
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request

from airlock_core.errors import TooLarge
from airlock_core.parsing import json_text

MAX_JSON_BYTES = 32 << 20
MAX_UPLOAD_BYTES = 2 << 30


def read_limited(stream: IO[bytes]) -> bytes:
    body = stream.read(MAX_JSON_BYTES + 1)
    if len(body) > MAX_JSON_BYTES:
        raise TooLarge(f"The body is over the limit of {MAX_JSON_BYTES >> 20} MiB.")
    return body


class JsonParser(BaseParser):
    """Parses the body as JSON whatever type it claims, since `curl -d` and others claim a form."""

    media_type = "*/*"

    def parse(self, stream: IO[Any], media_type: str | None = None, parser_context: Any = None) -> Any:
        return json_text.parse(read_limited(stream))


class JsonRenderer(BaseRenderer):
    media_type = "application/json"
    format = "json"
    charset = None

    def render(self, data: Any, accepted_media_type: str | None = None, renderer_context: Any = None) -> bytes:
        return b"" if data is None else json_text.dump_strict(data)


class AnyAccept(DefaultContentNegotiation):
    """Ignores the `Accept` header, since each route has one form, which its path names."""

    def select_renderer(self, request: Request, renderers: Iterable[Any], format_suffix: str | None = None) -> Any:
        renderer = next(iter(renderers))
        return renderer, renderer.media_type
