"""Chat with a model at any OpenAI-compatible endpoint. A model only ever advises."""

import http.client
import json
import os
import time
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from airlock_core.errors import BadInput, Unreachable
from airlock_core.http.connections import NoRedirects

MAX_ANSWER_BYTES = 4 << 20
_PASSING_FAULTS = (408, 429, 500, 502, 503, 504, 529)


class ModelFailed(Unreachable):
    """No whole answer came: an error, a refusal, or text that was cut off."""

    code = "model-failed"


@dataclass(frozen=True, slots=True)
class Completion:
    text: str
    input_tokens: int | None
    output_tokens: int | None
    """As the provider reported them; None where it did not."""


@dataclass(frozen=True, slots=True)
class ModelClient:
    url: str
    model: str
    api_key: str = field(default="", repr=False)
    timeout: float = 120
    retry_waits: tuple[float, ...] = (1, 4)

    def chat(self, messages: Sequence[Mapping[str, str]], **options: Any) -> Completion:
        """`options` go into the request as they are, such as `response_format`."""
        body = self._post(json.dumps({"model": self.model, "messages": list(messages), **options}).encode())
        try:
            answer = json.loads(body)
            choice = answer["choices"][0]
            text, refusal = choice["message"].get("content"), choice["message"].get("refusal")
            usage = answer.get("usage") or {}
            counts = [usage.get(key) for key in ("prompt_tokens", "completion_tokens")]
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise ModelFailed("The model's endpoint did not answer with a chat completion.") from None
        if refusal or choice.get("finish_reason") == "content_filter":
            raise ModelFailed("The model refused to answer.")
        if choice.get("finish_reason") == "length":
            raise ModelFailed("The model's answer was cut off.")
        if not isinstance(text, str) or not text.strip():
            raise ModelFailed("The model's answer is empty.")
        return Completion(text, *(count if isinstance(count, int) else None for count in counts))

    def _post(self, data: bytes) -> bytes:
        headers = {"Content-Type": "application/json"}
        if self.api_key:
            headers["Authorization"] = f"Bearer {self.api_key}"
        address = self.url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        request = urllib.request.Request(address, data, headers)
        waits = list(self.retry_waits)
        while True:
            try:
                with urllib.request.build_opener(NoRedirects).open(request, timeout=self.timeout) as response:
                    body: bytes = response.read(MAX_ANSWER_BYTES + 1)
                break
            except urllib.error.HTTPError as error:
                error.close()  # its body can quote the key or the prompt
                if error.code not in _PASSING_FAULTS or not waits:
                    raise ModelFailed(f"The model's endpoint answered HTTP {error.code}.") from None
                time.sleep(waits.pop(0))
            except (OSError, http.client.HTTPException, ValueError) as error:
                cause = type(getattr(error, "reason", error)).__name__
                raise ModelFailed(f"Could not reach the model ({cause}). Check AIRLOCK_MODEL_URL.") from None
        if len(body) > MAX_ANSWER_BYTES:
            raise ModelFailed(f"The model's answer is larger than {MAX_ANSWER_BYTES >> 20} MiB.")
        return body


def model_from_environment(task: str, environ: Mapping[str, str] = os.environ) -> ModelClient | None:
    """The model for a task: `AIRLOCK_MODEL_<TASK>`, else `AIRLOCK_MODEL`. None where no endpoint is set."""
    own = f"AIRLOCK_MODEL_{task.upper()}"
    url = environ.get("AIRLOCK_MODEL_URL", "").strip()
    model = environ.get(own, "").strip() or environ.get("AIRLOCK_MODEL", "").strip()
    key = environ.get("AIRLOCK_MODEL_API_KEY", "").strip()
    if not url and model:
        raise BadInput(f"A model is named ({model}), but AIRLOCK_MODEL_URL is not set.")
    if not url:
        return None
    if not url.startswith(("http://", "https://")):
        raise BadInput("AIRLOCK_MODEL_URL must start with http:// or https://, and usually ends in /v1.")
    if not (key.isascii() and key.isprintable()):
        raise BadInput("AIRLOCK_MODEL_API_KEY holds characters that a key cannot have.")
    if model:
        return ModelClient(url, model, key)
    settings = {name for name, value in environ.items() if name.startswith("AIRLOCK_MODEL_") and value}
    if settings - {"AIRLOCK_MODEL_URL", "AIRLOCK_MODEL_API_KEY"}:
        return None  # only other tasks have a model
    raise BadInput(f"AIRLOCK_MODEL_URL is set, but neither AIRLOCK_MODEL nor {own} names a model.")
