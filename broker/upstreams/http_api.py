"""Calls plain HTTP APIs as tools, and gives their replies as tool results."""

import base64
import codecs
import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import yarl

from airlock_core.errors import BadInput, Unreachable
from airlock_core.http import outbound
from airlock_core.parsing import json_text
from broker.tools.setups import ReadyTool
from broker.upstreams.http_requests import is_json, is_json_sequence, request_for

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")


def build_request(base: str, route: Mapping[str, Any], arguments: Mapping[str, Any]) -> tuple[yarl.URL, bytes | None]:
    """Return a call's address and body."""
    url, _, body = request_for(base, route, arguments)
    return url, body


async def call(tool: ReadyTool, arguments: dict[str, Any], seconds: float) -> dict[str, Any]:
    assert tool.route
    url, asked, body = request_for(tool.upstream.url, tool.route, arguments)
    own = {"Accept": "application/json, */*;q=0.5", **await tool.upstream.credential.headers()}
    reserved = {name.lower() for name in own}
    headers = {name: value for name, value in asked.items() if name.lower() not in reserved} | own
    reply = await outbound.fetch(tool.route["method"], url, headers=headers, body=body, seconds=seconds)
    if reply.status == 401:
        tool.upstream.credential.forget_token()
    return _as_result(reply)


def _charset_of(reply: outbound.Reply) -> str:
    """Return the character set that a reply names.

    Python knows more codecs than character sets, and some take quadratic time.
    """
    name = codecs.lookup(reply.charset or "utf-8").name
    return "utf-8" if name in ("punycode", "idna", "unicode-escape", "raw-unicode-escape") else name


def _as_result(reply: outbound.Reply) -> dict[str, Any]:
    failed = reply.status >= 400
    status = [{"type": "text", "text": f"The API answered HTTP {reply.status}."}] if failed else []
    try:
        text = reply.body.decode(_charset_of(reply))
    except (ValueError, LookupError):
        if not reply.content_type.startswith("text/"):
            return {"content": [*status, _binary_block(reply)], "isError": failed}
        text = reply.body.decode(errors="replace")
    if not failed and is_json_sequence(reply.content_type):
        records = text.split("\x1e" if text.startswith("\x1e") else "\n")
        text = json.dumps([_parsed(record) for record in records if record.strip()], ensure_ascii=False)
    result: dict[str, Any] = {"content": [*status, {"type": "text", "text": text}], "isError": failed}
    if not failed and text and is_json(reply.content_type) and isinstance(value := _parsed(text), dict):
        result["structuredContent"] = value
    return result


def _parsed(text: str) -> Any:
    try:
        return json_text.parse(text)
    except BadInput:
        raise Unreachable("Its reply is not the JSON that it says it is.", code="malformed-reply") from None


def _binary_block(reply: outbound.Reply) -> dict[str, Any]:
    data, family = base64.b64encode(reply.body).decode(), reply.content_type.partition("/")[0]
    if family in ("image", "audio"):
        return {"type": family, "data": data, "mimeType": reply.content_type}
    return {"type": "resource", "resource": {"uri": "airlock:reply", "blob": data, "mimeType": reply.content_type}}


def plain_value(result: Mapping[str, Any]) -> Any:
    """Return an HTTP tool's result as its API gave it: JSON if it is that, else text."""
    if "structuredContent" in result:
        return result["structuredContent"]
    block = result["content"][-1]
    if block["type"] != "text":
        return block
    if result["isError"]:
        return "\n".join(part["text"] for part in result["content"])
    with suppress(BadInput):
        return json_text.parse(block["text"])
    return block["text"]
