"""How a chat is asked for and answered in OpenAI's Chat Completions and in Anthropic's Messages."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

ANTHROPIC_MAX_TOKENS = 4096
"""Anthropic's API needs a limit on the answer, and every one of its models accepts this one."""

Messages = Sequence[Mapping[str, str]]


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    is_refusal: bool
    is_cut_off: bool
    input_tokens: int | None
    output_tokens: int | None


class ChatCompletions:
    answer_name = "a chat completion"

    def path(self, base: str) -> str:
        return base.removesuffix("/chat/completions") + "/chat/completions"

    def headers(self, key: str, *, on_azure: bool) -> dict[str, str]:
        if not key:
            return {}
        return {"Authorization": f"Bearer {key}", **({"api-key": key} if on_azure else {})}

    def request(self, messages: Messages, options: Mapping[str, Any]) -> dict[str, Any]:
        return {"messages": list(messages), **options}

    def reply(self, answer: Any) -> Reply:
        choice, usage = answer["choices"][0], answer.get("usage") or {}
        return Reply(
            text=_text_of(choice["message"].get("content")),
            is_refusal=bool(choice["message"].get("refusal")) or choice.get("finish_reason") == "content_filter",
            is_cut_off=choice.get("finish_reason") in ("length", "model_length"),
            input_tokens=_total(usage, "prompt_tokens"),
            output_tokens=_total(usage, "completion_tokens"),
        )


class AnthropicMessages:
    answer_name = "a message"

    def path(self, base: str) -> str:
        return base.removesuffix("/messages").removesuffix("/v1") + "/v1/messages"

    def headers(self, key: str, *, on_azure: bool) -> dict[str, str]:
        return {"anthropic-version": "2023-06-01", **({"x-api-key": key} if key else {})}

    def request(self, messages: Messages, options: Mapping[str, Any]) -> dict[str, Any]:
        """Build the request. `response_format` is OpenAI's own, so here the prompt alone has to ask for JSON."""
        system = "\n\n".join(message["content"] for message in messages if message["role"] == "system")
        return {
            **({"system": system} if system else {}),
            "messages": [message for message in messages if message["role"] != "system"],
            "max_tokens": ANTHROPIC_MAX_TOKENS,
            **{name: value for name, value in options.items() if name != "response_format"},
        }

    def reply(self, answer: Any) -> Reply:
        usage = answer.get("usage") or {}
        return Reply(
            text=_text_of(answer["content"]),
            is_refusal=answer.get("stop_reason") == "refusal",
            is_cut_off=answer.get("stop_reason") in ("max_tokens", "model_context_window_exceeded", "pause_turn"),
            input_tokens=_total(usage, "input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"),
            output_tokens=_total(usage, "output_tokens"),
        )


PROTOCOLS: dict[str, ChatCompletions | AnthropicMessages] = {
    "openai": ChatCompletions(),
    "anthropic": AnthropicMessages(),
}


def _text_of(content: Any) -> str:
    if isinstance(content, list):
        return "".join(block["text"] for block in content if block.get("type") == "text")
    return content if isinstance(content, str) else ""


def _total(usage: Mapping[str, Any], *names: str) -> int | None:
    counts = [count for name in names if isinstance(count := usage.get(name), int) and count >= 0]
    return sum(counts) if counts else None
