"""Talks to Airlock's HTTP API, as an organisation or as a run."""

import copy
import http.client
import json
import os
import secrets
import shutil
import tempfile
import time
import urllib.error
import urllib.parse
import urllib.request
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

from airlock_client.connections import Connections, NoRedirects
from airlock_client.errors import AirlockError, BadInput, Refused, Unreachable
from airlock_client.jobs import job_from_environment
from airlock_client.runs import Run

DEFAULT_URL = "http://127.0.0.1:8000"
_ATTEMPTS = 4


class Answer(NamedTuple):
    status: int
    body: bytes

    def json(self) -> Any:
        try:
            return json.loads(self.body) if self.body else None
        except ValueError:
            raise Unreachable("The service's answer is not JSON. Is AIRLOCK_URL an Airlock service?") from None


class Client:
    """Calls Airlock's API.

    It reads AIRLOCK_URL and AIRLOCK_API_KEY. Under `airlock run` it has that run's token instead.
    """

    def __init__(self, url: str | None = None, api_key: str | None = None, *, timeout: float = 300) -> None:
        self.url = (url or os.environ.get("AIRLOCK_URL") or DEFAULT_URL).rstrip("/").removesuffix("/api/v1")
        self.api_key = (api_key or os.environ.get("AIRLOCK_API_KEY") or os.environ.get("AIRLOCK_RUN_TOKEN", "")).strip()
        self.timeout = timeout
        if not self.url.startswith(("http://", "https://")):
            raise BadInput(f"AIRLOCK_URL must start with http:// or https://, not {self.url!r}.")
        if not self.api_key or not self.api_key.isascii() or not self.api_key.isprintable():
            raise BadInput("Set AIRLOCK_API_KEY to your organisation's API key.", code="no-api-key")
        self._opener = urllib.request.build_opener(NoRedirects, Connections)

    def get(self, path: str, **query: Any) -> Any:
        return self.request("GET", f"{path}?{urllib.parse.urlencode(query)}" if query else path).json()

    def post(self, path: str, body: Any = None) -> Any:
        return self.request("POST", path, body or {}).json()

    def put(self, path: str, body: Any) -> Any:
        return self.request("PUT", path, body).json()

    def each(self, path: str, **query: Any) -> Iterator[Any]:
        """Yield every item of a paged list."""
        page = self.get(path, **query)
        yield from page["results"]
        while page["next"]:
            page = self.request("GET", f"{path}?{urllib.parse.urlsplit(page['next']).query}").json()
            yield from page["results"]

    def request(self, method: str, path: str, body: Any = None) -> Answer:
        """Send a request.

        `path` is under `/api/v1`. A lost connection or a rate limit is retried, under one idempotency key.
        """
        data = None if body is None else json.dumps(body).encode()
        headers = {"Content-Type": "application/json", "Idempotency-Key": secrets.token_hex(16)}
        for attempt in range(1, _ATTEMPTS):
            try:
                return self._send(method, path, data, headers)
            except Unreachable:
                time.sleep(0.2 * attempt**2)
            except Refused as refusal:
                if refusal.code != "rate-limited":
                    raise
                time.sleep(min(refusal.retry_after or 1, 5))
        return self._send(method, path, data, headers)

    def upload(self, path: str, file: Path, fields: Mapping[str, str], *, name: str | None = None) -> Answer:
        """Stream `file` as the multipart field `file`."""
        mark = secrets.token_hex(16)
        start = f"--{mark}\r\nContent-Disposition: form-data; name="
        head = "".join(f'{start}"{key}"\r\n\r\n{value}\r\n' for key, value in fields.items())
        head += f'{start}"file"; filename="{urllib.parse.quote(name or file.name)}"\r\n\r\n'
        opening, closing = head.encode(), f"\r\n--{mark}--\r\n".encode()

        def chunks() -> Iterator[bytes]:
            yield opening
            with file.open("rb") as stream:
                while chunk := stream.read(1 << 20):
                    yield chunk
            yield closing

        length = len(opening) + file.stat().st_size + len(closing)
        headers = {"Content-Type": f"multipart/form-data; boundary={mark}", "Content-Length": str(length)}
        return self._send("POST", path, chunks(), headers)

    def download(self, path: str, into: IO[bytes]) -> None:
        self._send("GET", path, None, {}, into)

    def import_traces(
        self, path: Path, fields: Mapping[str, str], progress: Callable[[Any], None] = lambda _: None
    ) -> Any:
        """Send a trace file, or a folder of them, and wait until it is stored."""
        with _as_one_file(path) as file:
            answer = self.upload("/traces", file, fields, name=path.name)
        while answer.status == 202:
            progress(answer.json())
            time.sleep(1)
            answer = self.request("GET", f"/traces/{answer.json()['id']}")
        return answer.json()

    def start_run(
        self,
        *,
        task: str = "",
        labels: Mapping[str, str] | None = None,
        tools: Sequence[str] = (),
        models: Sequence[str] = (),
        budget: Mapping[str, Any] | None = None,
        job: Mapping[str, str] | None = None,
        **more: Any,
    ) -> Run:
        """Register a run. Its token is renewed in the background until its `finish` is called."""
        job = job or job_from_environment(os.environ)
        given = {"tools": _as_list(tools), "models": _as_list(models), "job": dict(job or {})}
        body = {"task": task, "labels": dict(labels or {}), "budget": dict(budget or {}), **more}
        run = Run(self, self.post("/runs", body | {name: value for name, value in given.items() if value}))
        run.keep_renewed()
        return run

    @contextmanager
    def run(
        self,
        *,
        task: str = "",
        labels: Mapping[str, str] | None = None,
        tools: Sequence[str] = (),
        models: Sequence[str] = (),
        budget: Mapping[str, Any] | None = None,
        job: Mapping[str, str] | None = None,
        **more: Any,
    ) -> Iterator[Run]:
        """Register a run, and finish it when the block ends, however it ends."""
        run = self.start_run(task=task, labels=labels, tools=tools, models=models, budget=budget, job=job, **more)
        try:
            yield run
        except BaseException:
            with suppress(AirlockError):  # the caller's own exception matters more, and an unfinished run expires
                run.finish("failed")
            raise
        run.finish()

    def with_key(self, api_key: str) -> "Client":
        client = copy.copy(self)
        client.api_key = api_key
        return client

    def _send(
        self,
        method: str,
        path: str,
        data: bytes | Iterable[bytes] | None,
        headers: dict[str, str],
        into: IO[bytes] | None = None,
    ) -> Answer:
        headers = {**headers, "Authorization": f"Bearer {self.api_key}"}
        request = urllib.request.Request(f"{self.url}/api/v1{path}", data, headers, method=method)
        try:
            with self._opener.open(request, timeout=self.timeout) as response:
                if into:
                    shutil.copyfileobj(response, into)
                    if response.length:
                        raise Unreachable("The download was cut off.")
                return Answer(response.status, response.read())
        except urllib.error.HTTPError as error:
            try:
                document = dict(json.loads(error.read()))
            except (ValueError, TypeError):
                document = {}
            wait = error.headers.get("Retry-After", "")
            raise Refused(error.code, document, int(wait) if wait.isdecimal() else None) from None
        except (OSError, http.client.HTTPException) as error:
            reason = getattr(error, "reason", error)
            raise Unreachable(f"Could not reach Airlock at {self.url}: {reason}. Check AIRLOCK_URL.") from None


def _as_list(names: Sequence[str]) -> list[str]:
    """Take a bare string for one name, and not for a sequence of letters."""
    return [names] if isinstance(names, str) else list(names)


@contextmanager
def _as_one_file(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
        return
    with tempfile.NamedTemporaryFile(suffix=".zip") as packed:
        with zipfile.ZipFile(packed.name, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            for member in sorted(path.rglob("*")):
                if member.is_file() and not any(part.startswith(".") for part in member.relative_to(path).parts):
                    archive.write(member, member.relative_to(path))
        yield Path(packed.name)
