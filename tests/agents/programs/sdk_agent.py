"""A tool loop on the providers' own SDKs, set up by the usual variables. It prints each conversation as it saw it."""

import json
import sys

import anthropic
import openai

SCHEMA = {"type": "object", "properties": {"command": {"type": "string"}}}


def chat(history, streams):
    sdk, tools = (
        openai.OpenAI().chat.completions,
        [{"type": "function", "function": {"name": "bash", "parameters": SCHEMA}}],
    )
    if streams:
        with sdk.stream(
            model="m1", messages=history, tools=[{**tools[0], "function": {**tools[0]["function"], "strict": True}}]
        ) as stream:
            message = stream.get_final_completion().choices[0].message
    else:
        message = sdk.create(model="m1", messages=history, tools=tools).choices[0].message
    history.append(message.to_dict())
    calls = [(call.id, json.loads(call.function.arguments)) for call in message.tool_calls or []]
    return message.content, calls, lambda name, text: {"role": "tool", "tool_call_id": name, "content": text}


def responses(history, streams):
    sdk, asked = openai.OpenAI().responses, {"tools": [{"type": "function", "name": "bash", "parameters": SCHEMA}]}
    if streams:
        with sdk.stream(model="m1", input=history, **asked) as stream:
            response = stream.get_final_response()
    else:
        response = sdk.create(model="m1", input=history, **asked)
    history += [item.to_dict() for item in response.output]
    calls = [(item.call_id, json.loads(item.arguments)) for item in response.output if item.type == "function_call"]
    return (
        response.output_text,
        calls,
        lambda name, text: {"type": "function_call_output", "call_id": name, "output": text},
    )


def messages(history, streams):
    sdk, asked = anthropic.Anthropic().messages, {"max_tokens": 99, "tools": [{"name": "bash", "input_schema": SCHEMA}]}
    if streams:
        with sdk.stream(model="m1", messages=history, **asked) as stream:
            message = stream.get_final_message()
    else:
        message = sdk.create(model="m1", messages=history, **asked)
    history.append({"role": "assistant", "content": [block.to_dict() for block in message.content]})
    said = "".join(block.text for block in message.content if block.type == "text")
    calls = [(block.id, block.input) for block in message.content if block.type == "tool_use"]
    return (
        said,
        calls,
        lambda name, text: {"role": "user", "content": [{"type": "tool_result", "tool_use_id": name, "content": text}]},
    )


def solve(ask, streams):
    task = f"Use {ask.__name__}{' as a stream' if streams else ''}."
    history, seen = [{"role": "user", "content": task}], [f"user: {task}"]
    while True:
        said, calls, result_of = ask(history, streams)
        seen += [f"assistant: {said}", *(f"call: bash {json.dumps(arguments)}" for _, arguments in calls)]
        if not calls:
            return seen
        history += [result_of(name, f"Ran {arguments['command']}.") for name, arguments in calls]
        seen += [f"result: Ran {arguments['command']}." for _, arguments in calls]


if __name__ == "__main__":
    json.dump(
        [line for ask in (chat, responses, messages) for way in (False, True) for line in solve(ask, way)], sys.stdout
    )
