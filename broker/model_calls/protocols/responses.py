"""OpenAI's Responses."""

from collections import defaultdict
from collections.abc import Iterator
from hashlib import sha256
from typing import Any

from airlock_core.errors import AirlockError, BadInput
from broker.budgets.prices import Usage, count_at
from broker.model_calls.protocols.base import (
    Assembly,
    Json,
    Notices,
    Piece,
    Protocol,
    object_at,
    objects_in,
    openai_usage,
    pieces_of,
)
from broker.model_calls.protocols.errors import error_body

_HOSTED = ("web_search_call", "file_search_call", "code_interpreter_call", "image_generation_call", "mcp_call")
_ANSWERED_BY_TEXT = ("function_call", "custom_tool_call")
_ENDINGS = ("response.completed", "response.incomplete")


def _may_be_local(item: Json) -> bool:
    """Tell whether an item may be a call for the agent to make.

    A kind of call that is not known to be the provider's own is taken to be the agent's, and so is checked.
    """
    kind = str(item.get("type"))
    return kind.endswith("_call") and kind not in _HOSTED and item.get("execution") != "server"


def _local_calls(items: list[Json]) -> list[Json]:
    answered = [item.get("call_id") for item in items if str(item.get("type")).endswith("_output")]
    return [item for item in items if _may_be_local(item) and item.get("call_id", "") not in answered]


def _is_reference(item: Json) -> bool:
    return item.get("type") == "item_reference" or item.keys() - {"type"} == {"id"}


def _message_for(call: Json, notice: str) -> Json:
    name = sha256(str(call.get("call_id")).encode(errors="replace")).hexdigest()[:32]
    content = [{"type": "output_text", "text": notice, "annotations": [], "logprobs": []}]
    return {"type": "message", "id": f"msg_{name}", "role": "assistant", "status": "completed", "content": content}


def _replacements(answer: Json, notices: Notices) -> dict[str, Json]:
    """Give the message that takes each denied call's place, by that call's id."""
    calls = _local_calls(objects_in(answer.get("output")))
    return {
        str(calls[position].get("call_id")): _message_for(calls[position], said) for position, said in notices.items()
    }


def _replaced(items: Any, replacements: dict[str, Json]) -> list[Json]:
    return [replacements.get(str(i.get("call_id")), i) if _may_be_local(i) else i for i in objects_in(items)]


class Responses(Protocol):
    kind, path = "openai", "responses"
    limit_fields = ("max_output_tokens",)
    # Codex's idle limit is reset by events, and not by comments.
    keep_alive = b'event: keepalive\ndata: {"type": "keepalive"}\n\n'

    def messages_of(self, request: Json) -> list[Any]:
        system = [{"role": "system", "content": request["instructions"]}] if request.get("instructions") else []
        given = request.get("input") or []
        items = given if isinstance(given, list) else [{"role": "user", "content": given}]
        return [*system, *(item for item in items if not (isinstance(item, dict) and _is_reference(item)))]

    def stored_parts(self, request: Json) -> list[str]:
        named = [request.get(key) for key in ("previous_response_id", "conversation", "prompt")]
        named += [item for item in objects_in(request.get("input")) if _is_reference(item)]
        return [str(each.get("id") if isinstance(each, dict) else each) for each in named if each]

    def stored_as(self, answer: Json) -> list[str]:
        return [str(each["id"]) for each in (answer, *objects_in(answer.get("output"))) if each.get("id")]

    def needs(self, request: Json) -> Json:
        if request.get("background"):
            raise BadInput("A `background` response is fetched later, unseen. Leave that out.", code="not-supported")
        return {}

    def local_calls(self, answer: Json) -> list[Json]:
        return _local_calls(objects_in(answer.get("output")))

    def as_message(self, call: Json) -> Json:
        return call

    def said(self, answer: Json) -> list[Json]:
        local = set(map(id, self.local_calls(answer)))
        return [item for item in objects_in(answer.get("output")) if id(item) not in local]

    def texts(self, answer: Json) -> Iterator[Piece]:
        messages = (item for item in objects_in(answer.get("output")) if item.get("type") == "message")
        return (
            piece for each in messages for part in objects_in(each.get("content")) for piece in pieces_of(part, "text")
        )

    def without_denied(self, answer: Json, notices: Notices) -> Json:
        return {**answer, "output": _replaced(answer.get("output"), _replacements(answer, notices))}

    def owed(self, answer: Json, notices: Notices) -> list[Json]:
        calls = self.local_calls(answer)
        return [
            {"type": f"{calls[position]['type']}_output", "call_id": calls[position].get("call_id"), "output": said}
            for position, said in notices.items()
            if calls[position]["type"] in _ANSWERED_BY_TEXT
        ]

    def usage_of(self, answer: Json) -> Usage | None:
        return openai_usage(object_at(answer, "usage"), "input_tokens", "output_tokens")

    def new_assembly(self) -> Assembly:
        return _Events()

    def error_event(self, error: AirlockError) -> Json:
        about = error_body(self.kind, error)["error"]
        return {**about, "type": "error", "error": about}


class _Events(Assembly):
    def __init__(self) -> None:
        self._response: Json = {}
        self._items: dict[int, Json] = {}
        self._unfinished: dict[int, list[str]] = defaultdict(list)

    def take(self, event: Json) -> bool:
        kind, index, item = event.get("type"), count_at(event, "output_index"), object_at(event, "item")
        self._response = object_at(event, "response") or self._response
        if item:
            self._items[index] = item
            self._unfinished.pop(index, None)
        self._unfinished[index] += [delta[key] for delta, key in self.pieces(event)]
        self.ended |= kind in _ENDINGS
        self.failed |= kind in ("response.failed", "error")
        return self.ended or any(map(_may_be_local, (item, *objects_in(object_at(event, "response").get("output")))))

    def _streamed(self) -> Iterator[Json]:
        for index in sorted(self._items.keys() | {index for index, pieces in self._unfinished.items() if pieces}):
            item = self._items.get(index, {"type": "message", "role": "assistant"})
            if text := "".join(self._unfinished.get(index, ())):
                item = {**item, "arguments" if _may_be_local(item) else "content": text}
            yield item

    def answer(self) -> Json:
        """Return the assembled answer.

        An agent may act on the last event's items or on the earlier events', so a call in either counts.
        """
        final = objects_in(self._response.get("output")) if self.ended else []
        known = [item.get("call_id") for item in final if _may_be_local(item)]
        further = (
            each for each in self._streamed() if not final or (_may_be_local(each) and each.get("call_id") not in known)
        )
        return {**self._response, "output": [*final, *further]}

    def pieces(self, event: Json) -> Iterator[Piece]:
        return pieces_of(event, "delta")

    def without_denied(self, waiting: list[Json], notices: Notices) -> Iterator[Json]:
        """Yield the waiting events with notices in place of the denied calls.

        A notice takes its call's index, so that no other item's index changes.
        """
        replacements = _replacements(self.answer(), notices)
        named = {index: str(item.get("call_id")) for index, item in self._items.items() if _may_be_local(item)}
        denied = {index: replacements[name] for index, name in named.items() if name in replacements}
        told = set()
        for event in waiting:
            if response := object_at(event, "response"):
                yield {**event, "response": {**response, "output": _replaced(response.get("output"), replacements)}}
            elif "output_index" not in event or (index := count_at(event, "output_index")) not in denied:
                yield event
            elif index not in told:
                told.add(index)
                place = {key: event[key] for key in ("output_index", "sequence_number") if key in event}
                yield from ({**place, **each} for each in _events_of(denied[index]))


def _events_of(message: Json) -> Iterator[Json]:
    (part,), place = message["content"], {"item_id": message["id"], "content_index": 0}
    yield {"type": "response.output_item.added", "item": {**message, "status": "in_progress", "content": []}}
    yield {"type": "response.content_part.added", **place, "part": {**part, "text": ""}}
    yield {"type": "response.output_text.delta", **place, "delta": part["text"], "logprobs": []}
    yield {"type": "response.output_text.done", **place, "text": part["text"], "logprobs": []}
    yield {"type": "response.content_part.done", **place, "part": part}
    yield {"type": "response.output_item.done", "item": message}
