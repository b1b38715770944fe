"""Calls plain HTTP APIs as tools. Arguments fill the path's `{names}`; the rest go in the query, or in a JSON body."""

import base64
import codecs
import json
import re
import urllib.parse
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import yarl

from airlock_core.errors import BadInput, Unreachable
from airlock_core.http import outbound
from airlock_core.parsing import json_text
from broker.tools.setups import ReadyTool

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")


def _spelled(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def build_request(base: str, route: Mapping[str, Any], arguments: Mapping[str, Any]) -> tuple[yarl.URL, bytes | None]:
    """Build a call's address and body. No argument can change the host, or step out of its place in the path."""
    rest = dict(arguments)

    def fill(match: re.Match[str]) -> str:
        if match[1] not in arguments:
            raise BadInput(f"The argument {match[1]} is missing.")
        value = _spelled(rest.pop(match[1], arguments[match[1]]))
        if not value or {".", ".."} & set(re.split(r"[/\\]", value)):
            raise BadInput(f"The argument {match[1]} cannot stand in a path.")
        return urllib.parse.quote(value, safe="", errors="replace")

    template, _, fixed_query = route["path"].partition("?")
    path = re.sub(r"\{([^{}]+)\}", fill, urllib.parse.quote(template, safe="/{}%:@!$&'()*+,;=~"))
    fixed_query = re.sub(r"\{([^{}]+)\}", fill, fixed_query)
    has_body = route.get("body", "fields" if route["method"] not in ("GET", "DELETE") else "")
    in_query = {name: rest.pop(name) for name in list(rest) if not has_body or name in route.get("query", [])}
    pairs = [
        (k, _spelled(item))
        for k, v in in_query.items()
        for item in (v if isinstance(v, list) else [v])
        if item is not None
    ]
    root = yarl.URL(base)
    query = "&".join(
        filter(None, [root.raw_query_string, fixed_query, urllib.parse.urlencode(pairs, errors="replace")])
    )
    url = yarl.URL(f"{root.origin()}{root.raw_path.rstrip('/')}{path}{'?' if query else ''}{query}", encoded=True)
    return url, json.dumps(rest.get("body") if has_body == "whole" else rest).encode() if has_body else None


async def call(tool: ReadyTool, arguments: dict[str, Any], seconds: float) -> dict[str, Any]:
    assert tool.route
    url, body = build_request(tool.upstream.url, tool.route, arguments)
    headers = {"Accept": "application/json, */*;q=0.5", **({"Content-Type": "application/json"} if body else {})}
    headers |= await tool.upstream.credential.headers()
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
    result: dict[str, Any] = {"content": [*status, {"type": "text", "text": text}], "isError": failed}
    if not failed and text and reply.content_type.endswith("json"):
        try:
            value = json_text.parse(text)
        except BadInput:
            raise Unreachable("Its reply is not the JSON that it says it is.", code="malformed-reply") from None
        if isinstance(value, dict):
            result["structuredContent"] = value
    return result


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
