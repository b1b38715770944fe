"""The parsers that are fuzzed. A parser may refuse its input with an AirlockError, and fail in no other way.

A module of `parsers/` declares them: a function under `@target` gives the seeds, and a function that parses one input.
"""

import gzip
import importlib
import tempfile
from contextlib import suppress
from pathlib import Path

from airlock_core.errors import AirlockError, BadInput
from airlock_core.parsing import json_text
from tests.support import ROOT

_declared = {}


def target(build):
    _declared[build.__name__] = build
    return build


def all_targets():
    for module in sorted(Path(__file__).with_name("parsers").glob("*.py")):
        importlib.import_module(f"tests.fuzzing.parsers.{module.stem}")
    return _declared


def read(*paths):
    return [(gzip.decompress if path.endswith(".gz") else bytes)((ROOT / path).read_bytes()) for path in paths]


def of_file(parse, name="input"):
    folder = tempfile.TemporaryDirectory(prefix="airlock-fuzz-")

    def parse_saved(data):
        file = Path(folder.name, name)
        file.write_bytes(data)
        return parse(file)

    return parse_saved


def of_json(parse):
    return lambda data: parse(json_text.parse(data))


def of_text(parse):
    return lambda data: parse(data.decode(errors="replace"))


def several(*parsers):
    """One target for small parsers, each given with its seed. Every input goes to all of them."""

    def parse_with_all(data):
        if not sum(accepts(parse, data) for _, parse in parsers):
            raise BadInput("None of them reads it.")

    return [seed.encode() for seed, _ in parsers], parse_with_all


def accepts(parse, data):
    with suppress(AirlockError):
        parse(data)
        return True
    return False
