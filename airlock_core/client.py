"""A small client for Airlock's HTTP API. It needs only the standard library.

client = Client()  # reads AIRLOCK_URL and AIRLOCK_API_KEY
with client.run(task="Pay the invoice", labels={"model": "m1"}, tools=["bank.*"]) as run:
    run.call("bank.get_balance", {})
"""

import http.client
import json
import os
import re
import secrets
import shutil
import socket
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

from airlock_core.errors import AirlockError, BadInput, Problem, Unreachable
from airlock_core.http.connections import Connections, NoRedirects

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


class Refused(AirlockError):
    """The service said no. `code` is stable, and `document` is the whole problem document."""

    def __init__(self, status: int, document: Mapping[str, Any], retry_after: int | None = None) -> None:
        problems = [Problem(item.get("place", ""), item.get("message", "")) for item in document.get("errors", [])]
        super().__init__(document.get("detail") or f"HTTP {status}", code=document.get("code"), problems=problems)
        self.status = status
        self.document = document
        self.retry_after = retry_after


class Held(AirlockError):
    """A call still waits for a person. Follow it with `Run.wait(held.call_id)`."""

    code = "held"

    def __init__(self, call_id: str) -> None:
        super().__init__(f"Call {call_id} is waiting for an operator's approval.")
        self.call_id = call_id


class Client:
    def __init__(self, url: str | None = None, api_key: str | None = None, *, timeout: float = 300) -> None:
        self.url = (url or os.environ.get("AIRLOCK_URL") or DEFAULT_URL).rstrip("/")
        self.api_key = (api_key or os.environ.get("AIRLOCK_API_KEY", "")).strip()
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

    @contextmanager
    def run(
        self,
        *,
        task: str,
        labels: Mapping[str, str] | None = None,
        tools: Sequence[str] = (),
        budget: Mapping[str, Any] | None = None,
        job: Mapping[str, str] | None = None,
        **more: Any,
    ) -> Iterator["Run"]:
        """Register a run, and finish it when the block ends, however it ends."""
        body = {"task": task, "labels": dict(labels or {}), "tools": list(tools), "budget": dict(budget or {}), **more}
        if job := job or job_from_environment(os.environ):
            body["job"] = dict(job)
        run = Run(self, self.post("/runs", body))
        try:
            yield run
        except BaseException:
            with suppress(AirlockError):  # the caller's own exception matters more, and an unfinished run expires
                self.post(f"/runs/{run.id}/finish", {"outcome": "failed"})
            raise
        self.post(f"/runs/{run.id}/finish")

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


class Run:
    """A live run. Hand `token` and `mcp_url` to an MCP client, or use `call`."""

    def __init__(self, client: Client, registered: Mapping[str, Any]) -> None:
        self.id: str = registered["id"]
        self.mcp_url = f"{client.url}/mcp"
        self._client = client
        self._accept(registered)

    def _accept(self, issued: Mapping[str, Any]) -> None:
        self._agent = Client(self._client.url, issued["token"], timeout=self._client.timeout)
        self._renew_at = time.monotonic() + issued["expires_in"] / 2

    def _fresh_agent(self) -> Client:
        if time.monotonic() > self._renew_at:
            self._accept(self._client.post(f"/runs/{self.id}/token"))
        return self._agent

    @property
    def token(self) -> str:
        """Return the run's token, which is renewed once half of its life has passed."""
        return self._fresh_agent().api_key

    def call(self, tool: str, arguments: Mapping[str, Any] | None = None, *, wait: float = 0) -> Any:
        """Call a tool and return its result.

        Raise `Refused` if it is denied, and `Held` if nobody approves within `wait` seconds.
        """
        answer = self._fresh_agent().post("/calls", {"tool": tool, "arguments": dict(arguments or {})})
        return answer["result"] if "result" in answer else self.wait(answer["id"], wait)

    def wait(self, call_id: str, seconds: float = 600) -> Any:
        deadline = time.monotonic() + seconds
        while True:
            remaining = max(0.0, deadline - time.monotonic())
            answer = self._fresh_agent().get(f"/calls/{call_id}", wait=min(remaining, 20))
            if "result" in answer:
                return answer["result"]
            if answer["state"] not in ("held", "forwarding"):
                raise Refused(403, answer)
            if not remaining:
                raise Held(call_id)

    def add_transcript(self, messages: Sequence[Mapping[str, Any]]) -> None:
        """Join the agent's own messages, in the OpenAI chat format, to this run."""
        self._client.post(f"/runs/{self.id}/transcript", {"messages": list(messages)})


def job_from_environment(environ: Mapping[str, str]) -> dict[str, str] | None:
    """Return the compute job that this process runs in, by the id that its provider's inventory will give."""
    job_id = environ.get("AIRLOCK_JOB_ID") or _scheduled_job(environ) or _pod(environ)
    if not job_id:
        return None
    job = {"provider": environ.get("AIRLOCK_PROVIDER", ""), "id": job_id}
    if cluster := environ.get("AIRLOCK_CLUSTER") or environ.get("SLURM_CLUSTER_NAME"):
        job["cluster"] = cluster
    return job


def _scheduled_job(environ: Mapping[str, str]) -> str | None:
    if slurm_id := environ.get("SLURM_JOB_ID") or environ.get("SLURM_JOBID"):
        array, task = environ.get("SLURM_ARRAY_JOB_ID"), environ.get("SLURM_ARRAY_TASK_ID")
        return f"{array}_{task}" if array and task else slurm_id
    if lsf_id := environ.get("LSB_JOBID"):
        index = environ.get("LSB_JOBINDEX") or "0"
        return lsf_id if index == "0" else f"{lsf_id}[{index}]"
    if batch_id := environ.get("AWS_BATCH_JOB_ID"):
        child = environ.get("AWS_BATCH_JOB_ARRAY_INDEX")
        return f"{batch_id}:{child}" if child and ":" not in batch_id else batch_id
    return environ.get("PBS_JOBID")


def _pod(environ: Mapping[str, str]) -> str | None:
    if "KUBERNETES_SERVICE_HOST" not in environ:
        return None
    if named := environ.get("JOB_NAME") or environ.get("POD_NAME") or environ.get("POD_UID"):
        return named
    hostname = environ.get("HOSTNAME")
    if hostname == socket.gethostname():
        with suppress(OSError, UnicodeError):
            return pod_known_as(hostname, Path("/etc/hosts").read_text(), Path("/proc/self/mountinfo").read_text())
    return hostname


def pod_known_as(hostname: str, hosts: str, mounts: str) -> str:
    """Name a Pod by its host name, or by its uid where other Pods may have that host name too.

    A `hostNetwork` Pod has its node's, and a long one is cut to 63 characters. The kubelet says the first in the hosts
    file, which it mounts from a folder that is named after the uid.
    """
    is_shared = "(host network)" in hosts or len(hostname) >= 62
    uid = re.search(r"/pods/([0-9a-f-]{36})/etc-hosts ", mounts)
    return uid[1] if is_shared and uid else hostname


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
