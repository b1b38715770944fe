"""Reads an agent's request to a model, with no I/O. Its bytes are kept, so that they can go on as they came."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from airlock_core.errors import BadInput
from broker.budgets.prices import count_at, tokens_in
from broker.budgets.reserving import Demand
from broker.model_calls.conversations import Conversation, Keys
from broker.model_calls.protocols.base import Json, Protocol, objects_in

MAX_MODEL_NAME = 200
_LIKELY_TEMPLATE, _LONGEST_TEMPLATE = 10, 100
"""A provider wraps every prompt in so many tokens of its own."""
_TOOL_INSTRUCTIONS = 400
"""A provider adds about so many tokens to a prompt that offers tools."""
_TOKENS_A_PICTURE = 2000
_UNSENT_INPUT = 400_000
"""So many tokens are reserved for what a provider adds to a prompt: stored history, files or search results."""
_REFERS_TO_MORE = (b'"file_id"', b'"file_url"', b'"image_url"', b'"url"')


def parse_body(raw: bytes) -> Json:
    """Parse a request's JSON body.

    A field that is given twice is refused, since the provider might read the other one.
    """
    outermost: list[tuple[str, Any]] = []

    def keep(pairs: list[tuple[str, Any]]) -> Json:
        nonlocal outermost
        outermost = pairs
        return dict(pairs)

    try:
        body = json.loads(raw.decode(), object_pairs_hook=keep)
    except RecursionError:
        raise BadInput("The body is nested too deeply.", code="too-deep") from None
    except ValueError as error:
        raise BadInput(f"The body is not JSON: {error}", code="bad-json") from None
    if not isinstance(body, dict) or not isinstance(model := body.get("model"), str) or len(model) > MAX_MODEL_NAME:
        raise BadInput(f"The body must be an object with a `model` of at most {MAX_MODEL_NAME} characters.")
    if len({name.casefold() for name, _ in outermost}) < len(outermost):
        raise BadInput("The body gives a field twice.", code="bad-json")
    return body


@dataclass
class ModelRequest:
    protocol: Protocol
    raw: bytes
    body: Json
    keys: Keys
    conversation: Conversation

    @classmethod
    def read(cls, protocol: Protocol, raw: bytes, keys: Keys) -> "ModelRequest":
        body = parse_body(raw)
        protocol.needs(body)
        tools = body.get("tools") or body.get("functions")
        conversation = Conversation(protocol.messages_of(body), tools, protocol.stored_parts(body), keys)
        return cls(protocol, raw, body, keys, conversation)

    @property
    def models(self) -> list[str]:
        """Give its model, and those to which a router may fall back."""
        further = self.body.get("models")
        return [self.body["model"], *(map(str, further) if isinstance(further, list) else ())]

    @property
    def owed_key(self) -> int:
        return self.keys.of("owed", self.body.get("previous_response_id"))

    def demand(self) -> Demand:
        """Return what the request could use, in tokens.

        No token is shorter than a byte, so the body's length is the most that its prompt can have.
        """
        body, tools = self.body, objects_in(self.body.get("tools"))
        instructions = _TOOL_INSTRUCTIONS if tools else 0
        has_hosted_tools = any(tool.get("type") not in (None, "function", "custom", "namespace") for tool in tools)
        has_more = has_hosted_tools or self.protocol.stored_parts(body) or any(w in self.raw for w in _REFERS_TO_MORE)
        likely = tokens_in(len(self.raw))
        if pictures := self.raw.count(b"base64"):
            text = self.conversation.size + len(json.dumps(tools))
            likely = min(likely, tokens_in(text) + pictures * _TOKENS_A_PICTURE)
        limits = [count_at(body, name) for name in self.protocol.limit_fields]
        return Demand(
            most_input=len(self.raw) + _LONGEST_TEMPLATE + instructions + (_UNSENT_INPUT if has_more else 0),
            likely_input=likely + _LIKELY_TEMPLATE + instructions,
            output_limit=max(limits) or None,
            least_output=self.protocol.least_output(body),
            answers=count_at(body, "n") or 1,
        )

    def for_provider(self, output_limit: int | None, owed: list[Json]) -> bytes:
        """Give the bytes to forward, which differ from the agent's only in what oversight needs."""
        changes = self.protocol.needs(self.body)
        if output_limit is not None:
            fields = [name for name in self.protocol.limit_fields if name in self.body]
            changes |= dict.fromkeys(fields or self.protocol.limit_fields[:1], output_limit)
        if owed:
            given = self.body.get("input") or []
            items = given if isinstance(given, list) else [{"role": "user", "content": given}]
            answered = [item.get("call_id") for item in objects_in(items)]
            changes["input"] = [*(result for result in owed if result["call_id"] not in answered), *items]
        return _with_fields(self.raw, self.body, changes)


def _with_fields(raw: bytes, body: Json, changes: Mapping[str, Any]) -> bytes:
    if not changes:
        return raw
    if body.keys().isdisjoint(changes):
        return raw[: raw.rindex(b"}")] + b"," + json.dumps(changes).encode().removeprefix(b"{")
    return json.dumps({**body, **changes}).encode()
