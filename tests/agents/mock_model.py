"""A model on loopback that plays a script, in OpenAI's Chat Completions and Responses and in Anthropic's Messages."""

import itertools
import json
from contextlib import contextmanager
from dataclasses import dataclass, field

from tests.tool_servers import http_server

_numbers = itertools.count(1)


@dataclass(frozen=True)
class Turn:
    """What the model answers once: its text, and its calls as pairs of a tool and its arguments."""

    text: str = ""
    calls: list = field(default_factory=list)


@contextmanager
def mock_model(script):
    """Serve at `.url`. `script` is a list of turns to give in order, or a function from a request's body to a turn."""
    turns = iter(()) if callable(script) else iter(script)

    def answer(request):
        protocol = _PROTOCOLS.get(request.path.partition("?")[0].rpartition("/")[2])
        if protocol is None:
            return 404, {}, b"{}"
        body = json.loads(request.body)
        whole, events = protocol(body, script(body) if callable(script) else next(turns))
        return (200, {"Content-Type": "text/event-stream"}, "".join(events).encode()) if body.get("stream") else whole

    with http_server(answer) as server:
        yield server


def _event(kind, **fields):
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"


def _chat_completion(body, turn):
    calls = [
        {"id": f"call_{next(_numbers)}", "type": "function", "function": {"name": tool, "arguments": json.dumps(given)}}
        for tool, given in turn.calls
    ]
    message = {"role": "assistant", "content": turn.text or None, **({"tool_calls": calls} if calls else {})}
    choice = {"index": 0, "finish_reason": "tool_calls" if calls else "stop"}
    usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}
    head = {"id": f"chatcmpl-{next(_numbers)}", "created": 1, "model": body["model"], "usage": usage}
    delta = {**message, "tool_calls": [{"index": index, **call} for index, call in enumerate(calls)]}
    chunk = {**head, "object": "chat.completion.chunk", "choices": [{**choice, "delta": delta}]}
    whole = {**head, "object": "chat.completion", "choices": [{**choice, "message": message}]}
    return whole, [f"data: {json.dumps(chunk)}\n\n", "data: [DONE]\n\n"]


def _response(body, turn):
    items = []
    if turn.text:
        content = [{"type": "output_text", "text": turn.text, "annotations": []}]
        items.append({"type": "message", "id": f"msg_{next(_numbers)}", "role": "assistant", "content": content})
    for tool, given in turn.calls:
        number = next(_numbers)
        call = {"type": "function_call", "id": f"fc_{number}", "call_id": f"call_{number}", "name": tool}
        items.append({**call, "arguments": json.dumps(given)})
    usage = {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15}
    usage |= {"input_tokens_details": {"cached_tokens": 0}, "output_tokens_details": {"reasoning_tokens": 0}}
    output = [{**item, "status": "completed"} for item in items]
    whole = {"id": f"resp_{next(_numbers)}", "object": "response", "created_at": 1, "model": body["model"]}
    whole |= {"status": "completed", "output": output, "usage": usage}
    whole |= {"tools": [], "tool_choice": "auto", "parallel_tool_calls": True}
    events = [_event("response.created", response={**whole, "status": "in_progress", "output": [], "usage": None})]
    for index, item in enumerate(output):
        events += [_event(f"response.output_item.{edge}", output_index=index, item=item) for edge in ("added", "done")]
    return whole, [*events, _event("response.completed", response=whole)]


def _message(body, turn):
    blocks = [{"type": "text", "text": turn.text}] if turn.text else []
    blocks += [
        {"type": "tool_use", "id": f"toolu_{next(_numbers)}", "name": tool, "input": given}
        for tool, given in turn.calls
    ]
    stop = {"stop_reason": "tool_use" if turn.calls else "end_turn", "stop_sequence": None}
    usage = {"input_tokens": 10, "output_tokens": 5}
    head = {"id": f"msg_{next(_numbers)}", "type": "message", "role": "assistant", "model": body["model"]}
    events = [_event("message_start", message={**head, "content": [], "usage": usage})]
    for index, block in enumerate(blocks):
        if block["type"] == "text":
            empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            empty, delta = {"input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        events += [
            _event("content_block_start", index=index, content_block={**block, **empty}),
            _event("content_block_delta", index=index, delta=delta),
            _event("content_block_stop", index=index),
        ]
    events += [_event("message_delta", delta=stop, usage=usage), _event("message_stop")]
    return {**head, **stop, "content": blocks, "usage": usage}, events


_PROTOCOLS = {"completions": _chat_completion, "responses": _response, "messages": _message}
