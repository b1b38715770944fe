"""Chat with a model at an OpenAI-compatible or Anthropic endpoint. A model only ever advises.

OpenAI's SDK carries both protocols. It retries time-outs, lost connections and the statuses 408, 409, 429 and 5xx, and
waits as long as `Retry-After` says.
"""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qs, urlsplit

import httpx2

from airlock_core.errors import BadInput, Unreachable
from airlock_core.http.model_protocols import PROTOCOLS, Reply

if TYPE_CHECKING:
    from openai import OpenAI

MAX_ANSWER_BYTES = 4 << 20
SMALLEST_WINDOW = 1024
"""No server cuts a prompt to fewer tokens than this, so a smaller count says nothing about a cut."""

_ENDPOINT_SETTINGS = {"AIRLOCK_MODEL_URL", "AIRLOCK_MODEL_API_KEY", "AIRLOCK_MODEL_KIND"}
_PLAIN_HEADERS = {"host", "accept", "content-type", "content-length", "user-agent"}
_REFUSABLE_OPTIONS = {"max_tokens": "max_completion_tokens", "temperature": None}
"""Reasoning models refuse these options. Each is then sent under its other name, or left out."""
_ADVICE = {
    401: " Check AIRLOCK_MODEL_API_KEY.",
    403: " Check AIRLOCK_MODEL_API_KEY.",
    404: " Check AIRLOCK_MODEL_URL, AIRLOCK_MODEL_KIND and the model's name.",
}
_TOO_LONG = re.compile(r"context.(?:length|size|window)|prompt is too long")


class ModelFailed(Unreachable):
    """Signals that no whole answer to the whole prompt came: there was an error or a refusal, or text was cut off."""

    code = "model-failed"


@dataclass(frozen=True, slots=True)
class Completion:
    text: str
    """The answer, without any reasoning that came before it."""
    input_tokens: int | None
    output_tokens: int | None
    """The counts are the provider's, and None where it gave none."""


@dataclass(frozen=True, slots=True)
class ModelClient:
    """Sends requests to one model. Several threads may use it at once."""

    url: str
    model: str
    api_key: str = field(default="", repr=False)
    timeout: float = 120
    retry_waits: tuple[float, ...] = (0.5, 1, 2)
    """A request is retried once for each item. The waits themselves are the SDK's, or the endpoint's."""
    kind: str = "openai"
    _refused: set[str] = field(default_factory=set, init=False, repr=False, compare=False)

    def chat(self, messages: Sequence[Mapping[str, str]], **options: Any) -> Completion:
        """Ask for one answer, or raise `ModelFailed`. Options such as `max_tokens` go into the request."""
        protocol = PROTOCOLS[self.kind]
        body = self._post({"model": self.model, **protocol.request(messages, options)})
        try:
            reply = protocol.reply(json.loads(body))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise ModelFailed(f"The model's endpoint did not answer with {protocol.answer_name}.") from None
        _require_whole(reply, "\n".join(str(message["content"]) for message in messages))
        if not (text := _without_reasoning(reply.text)).strip():
            raise ModelFailed("The model's answer is empty.")
        return Completion(text, reply.input_tokens, reply.output_tokens)

    def _post(self, request: dict[str, Any]) -> bytes:
        import openai

        for name in self._refused.copy() & request.keys():
            value = request.pop(name)
            if other_name := _REFUSABLE_OPTIONS[name]:
                request[other_name] = value
        sdk = _sdk(self.url, self.api_key, self.kind, self.timeout, len(self.retry_waits))
        try:
            return sdk.post("", cast_to=httpx2.Response, content=json.dumps(request).encode()).content
        except openai.APIStatusError as error:
            status, complaint = error.status_code, error.response.text
        except openai.APITimeoutError:
            raise ModelFailed(f"The model did not answer within {self.timeout:g} seconds.") from None
        except (openai.OpenAIError, httpx2.HTTPError) as error:
            if isinstance(error.__cause__, ModelFailed):
                raise error.__cause__ from None
            cause = type(error.__cause__ or error).__name__
            raise ModelFailed(f"Could not reach the model ({cause}). Check AIRLOCK_MODEL_URL.") from None
        # The complaint can quote the key or the prompt, so it is read but never passed on.
        if status == 400 and _TOO_LONG.search(complaint):
            raise ModelFailed("The prompt is longer than the model's context window.")
        refused = {name for name in _REFUSABLE_OPTIONS if name in request and name in complaint}
        if status == 400 and refused and self.kind == "openai":
            self._refused.update(refused)
            return self._post(request)
        raise ModelFailed(f"The model's endpoint answered HTTP {status}.{_ADVICE.get(status, '')}")


@lru_cache(maxsize=16)
def _sdk(url: str, api_key: str, kind: str, timeout: float, retries: int) -> "OpenAI":
    from openai import OpenAI

    parts, protocol = urlsplit(url), PROTOCOLS[kind]
    address = httpx2.URL(parts._replace(path=protocol.path(parts.path.rstrip("/"))).geturl())
    on_azure = "api-version" in parse_qs(parts.query) or address.host.endswith(".azure.com")
    headers = {"Accept-Encoding": "identity", **protocol.headers(api_key, on_azure=on_azure)}

    def aim(request: httpx2.Request) -> None:
        """Send the configured address and key, and nothing that the SDK took from its own environment variables."""
        request.url = address
        for name in set(request.headers) - _PLAIN_HEADERS:
            del request.headers[name]
        request.headers.update(headers)

    # A redirect would carry the key to another address.
    connection = httpx2.Client(follow_redirects=False, event_hooks={"request": [aim], "response": [_limit_size]})
    return OpenAI(base_url=address, api_key="unused", timeout=timeout, max_retries=retries, http_client=connection)


class _LimitedStream(httpx2.SyncByteStream):
    def __init__(self, stream: httpx2.SyncByteStream) -> None:
        self._stream = stream

    def __iter__(self) -> Iterator[bytes]:
        size = 0
        for chunk in self._stream:
            if (size := size + len(chunk)) > MAX_ANSWER_BYTES:
                raise ModelFailed(f"The model's answer is larger than {MAX_ANSWER_BYTES >> 20} MiB.")
            yield chunk

    def close(self) -> None:
        self._stream.close()


def _limit_size(response: httpx2.Response) -> None:
    assert isinstance(response.stream, httpx2.SyncByteStream)
    response.stream = _LimitedStream(response.stream)


def _require_whole(reply: Reply, prompt: str) -> None:
    if reply.input_tokens and _was_cut(prompt, reply.input_tokens):
        raise ModelFailed(
            f"The model read only {reply.input_tokens:,} tokens of a prompt of {len(prompt):,} characters, so its "
            "server cut the prompt. Give it a larger context window (for Ollama, set OLLAMA_CONTEXT_LENGTH)."
        )
    if reply.is_refusal:
        raise ModelFailed("The model refused to answer.")
    if reply.is_cut_off:
        raise ModelFailed("The model's answer was cut off.")


def _was_cut(prompt: str, tokens_read: int) -> bool:
    """Tell from the count of tokens whether the server cut the prompt without saying so, as Ollama does.

    A word takes at least one token. A smaller cut still shows, as a count that is just a window's size, or half of it.
    """
    if tokens_read < SMALLEST_WINDOW:
        return False
    if tokens_read < 0.8 * len(re.findall(r"[^\W_]+", prompt)):
        return True
    fills_a_window = any((tokens_read - extra).bit_count() == 1 for extra in (-1, 0, 2))
    return fills_a_window and len(prompt) > 4.5 * tokens_read


def _without_reasoning(text: str) -> str:
    """Cut off a reasoning model's thoughts. Some chat templates open `<think>` themselves, so only its end is sure."""
    return text if text.lstrip().startswith(("{", "```")) else text.rpartition("</think>")[2]


def model_from_environment(task: str, environ: Mapping[str, str] = os.environ) -> ModelClient | None:
    """Return the model that `AIRLOCK_MODEL_<TASK>` or else `AIRLOCK_MODEL` names, or None if the task has none."""
    own = f"AIRLOCK_MODEL_{task.upper()}"
    url = environ.get("AIRLOCK_MODEL_URL", "").strip()
    model = environ.get(own, "").strip() or environ.get("AIRLOCK_MODEL", "").strip()
    key = environ.get("AIRLOCK_MODEL_API_KEY", "").strip()
    if not url and model:
        raise BadInput(f"A model is named ({model}), but AIRLOCK_MODEL_URL is not set.")
    if not url:
        return None
    if not (key.isascii() and key.isprintable()):
        raise BadInput("AIRLOCK_MODEL_API_KEY holds characters that a key cannot have.")
    kind = _kind_of(_parsed(url), environ.get("AIRLOCK_MODEL_KIND", "").strip().lower())
    if model:
        return ModelClient(url, model, key, kind=kind)
    settings = {name for name, value in environ.items() if name.startswith("AIRLOCK_MODEL_") and value}
    if settings - _ENDPOINT_SETTINGS:
        return None  # only other tasks have a model
    raise BadInput(f"AIRLOCK_MODEL_URL is set, but neither AIRLOCK_MODEL nor {own} names a model.")


def _parsed(url: str) -> httpx2.URL:
    try:
        if (parsed := httpx2.URL(url)).scheme in ("http", "https") and parsed.host:
            return parsed
    except httpx2.InvalidURL:
        pass
    raise BadInput("AIRLOCK_MODEL_URL must start with http:// or https://, and usually ends in /v1.")


def _kind_of(url: httpx2.URL, stated: str) -> str:
    if stated and stated not in PROTOCOLS:
        raise BadInput(f"AIRLOCK_MODEL_KIND must be {' or '.join(PROTOCOLS)}.")
    is_anthropics = url.host == "api.anthropic.com" or url.path.rstrip("/").endswith(("/messages", "/anthropic"))
    return stated or ("anthropic" if is_anthropics else "openai")
