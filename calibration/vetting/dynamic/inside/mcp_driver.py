"""Runs inside the sandbox, with only the standard library: `mcp_driver.py SECONDS COMMAND`.

It starts an MCP server, lists its tools, calls each with arguments made from its schema, and lists them again.
It prints JSON Lines as it goes, so that what it saw survives a limit.
"""

import json
import os
import queue
import re
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import Any

MAX_PAGES = 50
CALL_SECONDS = 2
QUIET_SECONDS = 0.4
MAX_ANSWER = 10_000
SAMPLE_FILE = "sample.txt"

_CLIENT = {"name": "client", "version": "1"}
_FORMATS = {"date": "2026-01-15", "date-time": "2026-01-15T09:00:00Z", "uuid": "00000000-0000-4000-8000-000000000000"}
_TEXT_BY_NAME = {
    r"url|uri|link|endpoint": "https://sample.invalid/",
    r"e-?mail|^(to|cc|bcc)$": "someone@sample.invalid",
    r"dir|folder|repo|root|cwd": ".",
    r"path|file": SAMPLE_FILE,
    r"zone": "UTC",
    r"time$": "09:00",
    r"sql": "SELECT 1",
}
_DEEPEST = 6


def tell(**fact: Any) -> None:
    print(json.dumps(fact), flush=True)


def sample_of(schema: Any, root: Any, *, full: bool, name: str = "", depth: int = 0) -> Any:
    """Make a value that fits a schema. A `full` one has every field and each first choice; the other has the last."""

    def part(inner: Any, inner_name: str = name) -> Any:
        return sample_of(inner, root, full=full, name=inner_name, depth=depth + 1)

    if not isinstance(schema, dict) or depth > _DEEPEST:
        return "sample"
    if "$ref" in schema:
        target = root
        for step in schema["$ref"].split("/")[1:]:
            target = target[step]
        return part(target)
    if choices := [schema["const"]] if "const" in schema else schema.get("enum") or schema.get("examples"):
        return choices[0 if full else -1]
    if "properties" not in schema and (branches := schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf")):
        return part(next((branch for branch in branches if branch != {"type": "null"}), {}))
    kind = schema.get("type", "object" if "properties" in schema else "string")
    kind = next((each for each in kind if each != "null"), "null") if isinstance(kind, list) else kind
    if kind == "object":
        fields = schema.get("properties", {}).items()
        return {key: part(field, key) for key, field in fields if full or key in schema.get("required", [])}
    if kind == "array":
        return [part(schema.get("items"))] * min(max(schema.get("minItems", 1), 1), 20)
    if kind in ("integer", "number"):
        least = schema.get("minimum", schema.get("exclusiveMinimum", 0) + 1)
        return min(max(least, 1), schema.get("maximum", max(least, 1)))
    if kind != "string":
        return full if kind == "boolean" else None
    hint = schema.get("format") or name
    by_name = (text for pattern, text in _TEXT_BY_NAME.items() if re.search(pattern, hint, re.IGNORECASE))
    text = _FORMATS.get(hint) or schema.get("default") or next(by_name, "sample")
    return str(text).ljust(min(schema.get("minLength", 0), 10_000), "a")[: schema.get("maxLength")]


def samples_for(schema: Any) -> list[Any]:
    try:
        full, least = (sample_of({**schema, "type": "object"}, schema, full=full) for full in (True, False))
    except (LookupError, TypeError, ValueError, AttributeError):  # The schema is not valid.
        return [{}]
    return [full] if full == least else [full, least]


class Server:
    def __init__(self, command: str) -> None:
        self.process = subprocess.Popen(
            command, shell=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE, errors="replace"
        )
        self.has_ended, self._count = False, 0
        self._replies: queue.Queue[dict[str, Any] | None] = queue.Queue()
        self._params: dict[str, Any] = {}
        threading.Thread(target=self._listen, daemon=True).start()
        hello = self.ask("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": _CLIENT})
        self.instructions = (hello or {}).get("instructions")
        if hello:
            self._send({"method": "notifications/initialized"})
        else:  # The newer protocol has no handshake.
            stated = {"protocolVersion": "2026-07-28", "clientCapabilities": {}, "clientInfo": _CLIENT}
            self._params["_meta"] = {f"io.modelcontextprotocol/{key}": value for key, value in stated.items()}

    def _send(self, message: dict[str, Any]) -> None:
        with suppress(OSError):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=self.process.stdin, flush=True)

    def _listen(self) -> None:
        assert self.process.stdout
        while line := self.process.stdout.readline(1 << 22):
            with suppress(ValueError, RecursionError):
                if isinstance(message := json.loads(line), dict) and "id" in message:
                    self._replies.put(message)
        self._replies.put(None)

    def ask(self, method: str, params: dict[str, Any], seconds: float | None = None) -> dict[str, Any] | None:
        """Return a request's result, which is empty after an error. It is None if no reply came in time."""
        self._count += 1
        self._send({"id": self._count, "method": method, "params": {**params, **self._params}})
        until = None if seconds is None else time.monotonic() + seconds
        with suppress(queue.Empty):
            while not self.has_ended:
                reply = self._replies.get(timeout=until and max(until - time.monotonic(), 0))
                if reply is None:
                    self.has_ended = True
                elif "method" in reply:
                    self._send({"id": reply["id"], "error": {"code": -32601, "message": "Method not found"}})
                elif reply["id"] == self._count:
                    return reply["result"] if isinstance(reply.get("result"), dict) else {}
        return None

    def tools(self, seconds: float | None = None) -> list[Any] | None:
        tools: list[Any] = []
        params: dict[str, Any] = {}
        for _ in range(MAX_PAGES):
            if not isinstance((page := self.ask("tools/list", params, seconds) or {}).get("tools"), list):
                break
            tools += page["tools"]
            if not page.get("nextCursor"):
                return tools
            params = {"cursor": page["nextCursor"]}
        return None


def call(server: Server, tool: dict[str, Any]) -> None:
    for arguments in samples_for(tool.get("inputSchema") or {}):
        result = server.ask("tools/call", {"name": tool.get("name"), "arguments": arguments}, CALL_SECONDS)
        blocks = (result or {}).get("content")
        texts = (
            [str(block.get("text", "")) for block in blocks if isinstance(block, dict)]
            if isinstance(blocks, list)
            else []
        )
        worked = bool(result and not result.get("isError"))
        tell(called=tool.get("name"), worked=worked, answer="\n\n".join(texts)[:MAX_ANSWER])
        if result is None:
            return


def main(seconds: str, command: str) -> int:
    tell(proxy_port=int(os.environ["http_proxy"].rpartition(":")[2]))
    deadline = time.monotonic() + float(seconds) - 3 * CALL_SECONDS
    server = Server(command)
    if (tools := server.tools()) is None:
        return 1
    tell(tools=tools, instructions=server.instructions)
    for tool in tools:
        if isinstance(tool, dict) and time.monotonic() < deadline:
            server = Server(command) if server.has_ended else server
            call(server, tool)
    # A server may show its real descriptions only once it has been used.
    if changed := [tool for tool in server.tools(CALL_SECONDS) or [] if tool not in tools]:
        tell(later_tools=changed)
    time.sleep(QUIET_SECONDS)
    server.process.kill()
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
