"""OpenAI's Chat Completions."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from airlock_core.errors import AirlockError
from broker.budgets.prices import Usage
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

_TEXTS = ("content", "refusal", "reasoning_content", "reasoning")
_CALLS = ("tool_calls", "function_call")


def _calls_of(message: Json) -> list[Json]:
    older = object_at(message, "function_call")
    return [*objects_in(message.get("tool_calls")), *([older] if older else [])]


def _notices_by_choice(answer: Json, notices: Notices) -> Iterator[tuple[Json, list[Json], str]]:
    """Yield each choice, the calls that it keeps, and what is said of the others."""
    positions = count()
    for choice in objects_in(answer.get("choices")):
        calls = [(call, notices.get(next(positions))) for call in _calls_of(object_at(choice, "message"))]
        said = "".join(f"\n\n{notice}" for _, notice in calls if notice)
        has_text = bool(object_at(choice, "message").get("content"))
        yield choice, [call for call, notice in calls if not notice], said if has_text else said.lstrip()


class ChatCompletions(Protocol):
    kind, path = "openai", "chat/completions"
    limit_fields = ("max_completion_tokens", "max_tokens")
    keep_alive = b": keep-alive\n\n"
    names_events = False

    def messages_of(self, request: Json) -> list[Any]:
        return request.get("messages") or []

    def is_unasked(self, request: Json) -> bool:
        return bool(request.get("stream")) and not object_at(request, "stream_options").get("include_usage")

    def needs(self, request: Json) -> Json:
        options = {**object_at(request, "stream_options"), "include_usage": True}
        return {"stream_options": options} if self.is_unasked(request) else {}

    def _messages(self, answer: Json) -> list[Json]:
        return [object_at(choice, "message") for choice in objects_in(answer.get("choices"))]

    def local_calls(self, answer: Json) -> list[Json]:
        return [call for message in self._messages(answer) for call in _calls_of(message)]

    def as_message(self, call: Json) -> Json:
        return {"role": "assistant", "tool_calls": [call]}

    def said(self, answer: Json) -> list[Json]:
        return [{"role": "assistant", **{key: each.get(key) for key in _TEXTS}} for each in self._messages(answer)]

    def texts(self, answer: Json) -> Iterator[Piece]:
        return (piece for message in self._messages(answer) for piece in pieces_of(message, "content"))

    def without_denied(self, answer: Json, notices: Notices) -> Json:
        answer = copy.deepcopy(answer)
        for choice, kept, said in _notices_by_choice(answer, notices):
            if said:
                message = {key: value for key, value in choice["message"].items() if key not in _CALLS}
                content = message.get("content") or ""
                message["content"] = (
                    [*content, {"type": "text", "text": said}] if isinstance(content, list) else f"{content}{said}"
                )
                choice["message"] = {**message, "tool_calls": kept} if kept else message
                choice["finish_reason"] = choice.get("finish_reason") if kept else "stop"
        return answer

    def usage_of(self, answer: Json) -> Usage | None:
        return openai_usage(object_at(answer, "usage"), "prompt_tokens", "completion_tokens")

    def new_assembly(self) -> Assembly:
        return _Chunks()

    def error_event(self, error: AirlockError) -> Json:
        return error_body(self.kind, error)


@dataclass
class _Call:
    fields: Json = field(default_factory=dict)
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    form: str = "function"

    def take(self, delta: Json) -> None:
        self.form = "custom" if delta.get("custom") else self.form
        inner = object_at(delta, self.form)
        self.fields |= {key: value for key, value in delta.items() if value and key not in ("index", self.form)}
        if isinstance(name := inner.get("name"), str) and name != self.name:
            self.name += name
        self.arguments += [inner[key] for _, key in pieces_of(inner, "arguments", "input")]

    def whole(self) -> Json:
        given = {"input" if self.form == "custom" else "arguments": "".join(self.arguments)}
        return {"type": self.form, **self.fields, self.form: {"name": self.name, **given}}


@dataclass
class _Choice:
    texts: dict[str, list[str]] = field(default_factory=dict)
    calls: list[_Call] = field(default_factory=list)
    latest: dict[str, _Call] = field(default_factory=dict)
    """By index, this is the call that further pieces belong to."""

    def take(self, delta: Json) -> None:
        for _, key in pieces_of(delta, *_TEXTS):
            self.texts.setdefault(key, []).append(delta[key])
        older = [{"function": delta["function_call"]}] if delta.get("function_call") else []
        for part in (*objects_in(delta.get("tool_calls")), *older):
            call = self.latest.get(index := str(part.get("index")))
            # Some servers give every call the same index, and tell them apart by their ids alone.
            is_named = bool(object_at(part, "function").get("name"))
            if call is None or (is_named and part.get("id") and part["id"] != call.fields.get("id", part["id"])):
                self.calls.append(call := _Call())
                self.latest[index] = call
            call.take(part)

    def message(self) -> Json:
        texts = {key: "".join(pieces) for key, pieces in self.texts.items()}
        return {"role": "assistant", **texts, "tool_calls": [call.whole() for call in self.calls]}


class _Chunks(Assembly):
    def __init__(self) -> None:
        self._choices: dict[str, _Choice] = {}
        self._indexes: dict[str, Any] = {}
        self._usage: Json = {}

    def take(self, event: Json) -> bool:
        self.failed |= bool(event.get("error"))
        choices, waits = objects_in(event.get("choices")), False
        for choice in choices:
            delta, name = object_at(choice, "delta"), str(choice.get("index", 0))
            self._indexes[name] = choice.get("index", 0)
            self._choices.setdefault(name, _Choice()).take(delta)
            self.ended |= bool(choice.get("finish_reason"))
            waits |= self.ended or any(delta.get(key) for key in _CALLS)
        self._usage = object_at(event, "usage") or self._usage
        return waits or (not choices and bool(event.get("usage")))

    def answer(self) -> Json:
        choices = [{"index": self._indexes[name], "message": each.message()} for name, each in self._choices.items()]
        return {"choices": choices, "usage": self._usage}

    def pieces(self, event: Json) -> Iterator[Piece]:
        for choice in objects_in(event.get("choices")):
            yield from pieces_of(delta := object_at(choice, "delta"), *_TEXTS)
            for call in objects_in(delta.get("tool_calls")):
                yield from pieces_of(object_at(call, "function"), "arguments")

    def without_denied(self, waiting: list[Json], notices: Notices) -> Iterator[Json]:
        """Yield the waiting chunks without the denied calls.

        The calls that stay are sent whole, just before their choice ends.
        """
        due = {str(choice["index"]): (kept, said) for choice, kept, said in _notices_by_choice(self.answer(), notices)}
        head = {key: value for key, value in waiting[0].items() if key not in ("choices", "usage")}

        def rest_of(name: str) -> Json:
            kept, said = due.pop(name)
            calls = {"tool_calls": [{"index": index, **call} for index, call in enumerate(kept)]} if kept else {}
            return {"role": "assistant", "content": said, **calls}

        for event in waiting:
            for choice in objects_in(event.get("choices")):
                name, delta = str(choice.get("index", 0)), object_at(choice, "delta")
                choice["delta"] = delta = {key: value for key, value in delta.items() if key not in _CALLS}
                if choice.get("finish_reason") and name in due:
                    has_notice, rest = bool(due[name][1]), rest_of(name)
                    choice["delta"] = {**delta, **rest, "content": (delta.get("content") or "") + rest["content"]}
                    if has_notice and "tool_calls" not in rest:
                        choice["finish_reason"] = "stop"
            yield event
        for name in list(due):
            yield {**head, "choices": [{"index": self._indexes[name], "delta": rest_of(name), "finish_reason": None}]}
