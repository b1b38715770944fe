"""Anthropic's Messages."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from airlock_core.errors import AirlockError
from broker.budgets.prices import Usage, count_at
from broker.model_calls.protocols.base import Assembly, Json, Notices, Piece, Protocol, object_at, objects_in, pieces_of
from broker.model_calls.protocols.errors import error_body
from evidence.traces.steps import read_arguments

_DELTA_TEXTS = ("text", "thinking", "partial_json")


def _is_local(block: Json) -> bool:
    return block.get("type") == "tool_use"


def _with_notices(blocks: list[Json], notices: Notices) -> list[Json]:
    places = [place for place, block in enumerate(blocks) if _is_local(block)]
    said = {place: notices[position] for position, place in enumerate(places) if position in notices}
    return [{"type": "text", "text": said[place]} if place in said else block for place, block in enumerate(blocks)]


class Messages(Protocol):
    kind, path = "anthropic", "v1/messages"
    limit_fields = ("max_tokens",)
    keep_alive = b'event: ping\ndata: {"type": "ping"}\n\n'

    def messages_of(self, request: Json) -> list[Any]:
        system = [{"role": "system", "content": request["system"]}] if request.get("system") else []
        messages = request.get("messages") or []
        return [*system, *messages] if isinstance(messages, list) else messages

    def least_output(self, request: Json) -> int:
        return count_at(request, "thinking", "budget_tokens") + 1

    def local_calls(self, answer: Json) -> list[Json]:
        return list(filter(_is_local, objects_in(answer.get("content"))))

    def said(self, answer: Json) -> list[Json]:
        return [{"role": "assistant", "content": [b for b in objects_in(answer.get("content")) if not _is_local(b)]}]

    def texts(self, answer: Json) -> Iterator[Piece]:
        return (piece for block in objects_in(answer.get("content")) for piece in pieces_of(block, "text"))

    def without_denied(self, answer: Json, notices: Notices) -> Json:
        blocks = _with_notices(objects_in(answer.get("content")), notices)
        return {**answer, "content": blocks, **({} if any(map(_is_local, blocks)) else {"stop_reason": "end_turn"})}

    def usage_of(self, answer: Json) -> Usage | None:
        """Read an answer's usage. Cache reads and writes come on top of `input_tokens`."""
        usage = object_at(answer, "usage")
        if usage.get("input_tokens") is None:
            return None
        cached, written = count_at(usage, "cache_read_input_tokens"), count_at(usage, "cache_creation_input_tokens")
        for_an_hour = min(written, count_at(usage, "cache_creation", "ephemeral_1h_input_tokens"))
        read = count_at(usage, "input_tokens") + cached + written
        return Usage(read, count_at(usage, "output_tokens"), cached, written, for_an_hour)

    def new_assembly(self) -> Assembly:
        return _Events()

    def error_event(self, error: AirlockError) -> Json:
        return error_body(self.kind, error)


class _Events(Assembly):
    def __init__(self) -> None:
        self._blocks: dict[int, Json] = {}
        self._pieces: dict[tuple[int, str], list[str]] = defaultdict(list)
        self._usage: Json = {}

    def take(self, event: Json) -> bool:
        kind, index, message = event.get("type"), count_at(event, "index"), object_at(event, "message")
        # The counts are cumulative, so a later one replaces an earlier one.
        usage = object_at(message or event, "usage")
        self._usage |= {name: value for name, value in usage.items() if value is not None}
        if kind == "message_start":
            self._blocks |= dict(enumerate(objects_in(message.get("content"))))
            return any(map(_is_local, self._blocks.values()))
        if kind == "content_block_start":
            self._blocks[index] = object_at(event, "content_block")
            return _is_local(self._blocks[index])
        for delta, key in self.pieces(event):
            self._pieces[index, key].append(delta[key])
        self.ended |= kind == "message_stop"
        self.failed |= kind == "error"
        return kind in ("message_delta", "message_stop")

    def answer(self) -> Json:
        blocks = {index: dict(block) for index, block in self._blocks.items()}
        for (index, key), pieces in self._pieces.items():
            block, whole = blocks.setdefault(index, {"type": key}), "".join(pieces)
            if key != "partial_json":
                block[key] = f"{block.get(key) or ''}{whole}"
            elif whole:
                block["input"] = read_arguments(whole)
        return {"content": list(blocks.values()), "usage": self._usage}

    def pieces(self, event: Json) -> Iterator[Piece]:
        return pieces_of(object_at(event, "delta"), *_DELTA_TEXTS)

    def without_denied(self, waiting: list[Json], notices: Notices) -> Iterator[Json]:
        """Yield the waiting events with notices in place of the denied calls.

        A notice takes its call's index, so that no other block's index changes.
        """
        calls = [index for index, block in self._blocks.items() if _is_local(block)]
        said = {index: notices[position] for position, index in enumerate(calls) if position in notices}
        stop = {"stop_reason": "end_turn"} if len(said) == len(calls) else {}
        for event in waiting:
            kind, index = event.get("type"), count_at(event, "index")
            if kind == "message_start":
                message = object_at(event, "message")
                blocks = _with_notices(objects_in(message.get("content")), notices)
                yield {
                    **event,
                    "message": {**message, **(stop if message.get("stop_reason") else {}), "content": blocks},
                }
            elif kind == "message_delta":
                yield {**event, "delta": {**object_at(event, "delta"), **stop}}
            elif kind == "content_block_start" and index in said:
                yield {**event, "content_block": {"type": "text", "text": ""}}
                yield {
                    "type": "content_block_delta",
                    "index": index,
                    "delta": {"type": "text_delta", "text": said[index]},
                }
            elif kind != "content_block_delta" or index not in said:
                yield event
