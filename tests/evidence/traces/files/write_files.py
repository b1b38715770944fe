"""Writes the files beside it with their real writers: `pip install inspect-ai opentelemetry-sdk
opentelemetry-exporter-otlp-proto-http`, then run it from an empty folder."""

import json
import shutil
import sys
from pathlib import Path

from google.protobuf.json_format import MessageToJson
from inspect_ai import Task
from inspect_ai import eval as evaluate
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.solver import generate, solver, use_tools
from inspect_ai.tool import tool
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter


@tool
def weather():
    async def execute(city: str):
        """Give the weather.

        Args:
            city: Where.
        """
        return f"Rain in {city}. " * 20

    return execute


@solver
def fail_on_second():
    async def solve(state, generate):
        if state.sample_id == "broken":
            raise RuntimeError("the sandbox died")
        return state

    return solve


def answer(messages, tools, tool_choice, config):
    if messages[-1].role == "tool":
        output = ModelOutput.from_content("mockllm/model", "It rains.")
    else:
        output = ModelOutput.for_tool_call("mockllm/model", "weather", {"city": "Oslo"})
    output.usage = ModelUsage()
    return output


def write_inspect_logs():
    for module in list(sys.modules.values()):  # a traceback would hold the paths of whoever ran this
        if getattr(module, "__name__", "").startswith("inspect_ai") and hasattr(module, "format_traceback"):
            module.format_traceback = lambda *_: ("", "")
    for ending in ("eval", "json"):
        samples = [Sample("Weather in Oslo?", id="fine"), Sample("Weather in Bergen?", id="broken")]
        task = Task(samples, solver=[use_tools(weather()), fail_on_second(), generate()], epochs=2, name="forecast")
        model = get_model("mockllm/model", custom_outputs=answer)
        [log] = evaluate(task, model, log_format=ending, fail_on_error=False, display="none", max_samples=1)
        shutil.copy(log.location, f"inspect.{ending}")


def write_spans():
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    tracer = provider.get_tracer("forecast")
    question = {"role": "user", "parts": [{"type": "text", "content": "Weather in Oslo?"}]}
    part = {"type": "tool_call", "id": "c1", "name": "weather", "arguments": {"city": "Oslo"}}
    call = {"role": "assistant", "parts": [part]}
    result = {"role": "tool", "parts": [{"type": "tool_call_response", "id": "c1", "response": "Rain"}]}
    reply = {"role": "assistant", "parts": [{"type": "text", "content": "It rains."}]}

    def span(operation, **attributes):
        named = {f"gen_ai.{key}": value for key, value in {"operation.name": operation, **attributes}.items()}
        return tracer.start_as_current_span(operation, attributes=named)

    def chat(inputs, output):
        with span("chat", **{"input.messages": json.dumps(inputs), "output.messages": json.dumps([output])}):
            pass

    with span("invoke_agent", **{"request.model": "m1"}):
        chat([question], call)
        with span("execute_tool", **{"tool.name": "weather", "tool.call.id": "c1", "tool.call.result": "Rain"}):
            pass
        chat([question, call, result], reply)
    spans = exporter.get_finished_spans()
    Path("spans.protobuf").write_bytes(encode_spans(spans).SerializeToString())
    Path("spans.json").write_text(MessageToJson(encode_spans(spans), indent=None))
    Path("spans-console.txt").write_text("\n".join(span.to_json() for span in spans))


if __name__ == "__main__":
    write_inspect_logs()
    write_spans()
