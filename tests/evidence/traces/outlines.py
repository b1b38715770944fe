"""Writes trace files for a test, and reads runs back as short lists that are easy to compare."""

import json

from evidence.runs.transcripts import Call, Message
from evidence.traces.reading import open_traces


def outline(transcript):
    """Give each step as `role: text`, `call: tool` or `result: text`."""
    return [
        f"{step.role}: {step.text}"
        if isinstance(step, Message)
        else f"call: {step.tool}"
        if isinstance(step, Call)
        else f"result: {step.text}"
        for step in transcript.steps
    ]


def runs_in(folder, files):
    """Write each file's values as lines, with a text standing as it is, and read the folder."""
    for name, values in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("\n".join(v if isinstance(v, str) else json.dumps(v) for v in values))
    return list(open_traces(folder))
