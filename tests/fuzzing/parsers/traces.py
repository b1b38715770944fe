from functools import partial

from evidence.job_map import read_job_map
from evidence.traces.otlp import traces_from_otlp
from evidence.traces.reading import open_traces
from tests.fuzzing.targets import of_file, read, target


@target
def traces():
    names = ("inspect.json.gz", "inspect.eval", "spans.json", "spans-console.txt")
    seeds = read("docs/examples/violations.jsonl", *(f"tests/evidence/traces/files/{name}" for name in names))
    return seeds, of_file(lambda path: list(open_traces(path)))


@target
def protobuf_spans():
    return read("tests/evidence/traces/files/spans.protobuf"), partial(traces_from_otlp, protobuf=True)


@target
def job_maps():
    return [b"external_id,provider,job_id\nr1,cloud,007\n"], of_file(read_job_map)
