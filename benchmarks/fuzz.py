"""Coverage-guided fuzzing of the parsers in `tests/fuzzing/parsers/`, each in a process of its own under a memory cap.

    python benchmarks/fuzz.py [CPU_SECONDS_EACH] [TARGET...]

It needs `pip install atheris`. Inputs that break a parser, or take it over 5 s, are kept in a folder that is named at
the end.
"""

import os
import random
import resource
import signal
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

import atheris

PACKAGES = ["airlock_core", "audit", "broker", "calibration", "evidence", "taxonomy"]
MEMORY_CAP = 2 << 30
SECONDS_AN_INPUT = 5
MAX_INPUT = 256 << 10


def load_targets(folder):
    from harness import open_in_this_process

    open_in_this_process(str(folder), {"DATABASE_URL": ""})
    from tests.fuzzing.targets import all_targets

    return all_targets()


def processor_seconds():
    """With those of children, in which workbooks are read."""
    return sum(os.times()[:4])


def too_slow(*_):
    raise TimeoutError(f"over {SECONDS_AN_INPUT} s of processor on one input")


def fuzz(name, seconds, folder):
    """Ends the process: with 1 if it found a fault."""
    with atheris.instrument_imports(include=PACKAGES):
        seeds, parse = load_targets(folder)[name]()
        from tests.fuzzing.mutation import mutated
        from tests.fuzzing.targets import accepts
    corpus = folder / f"{name}-corpus"
    corpus.mkdir()
    for number, seed in enumerate(seeds):
        (corpus / str(number)).write_bytes(seed)
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    signal.signal(signal.SIGVTALRM, too_slow)
    deadline, faults, tried = processor_seconds() + seconds, set(), 0

    def mutate(data, most, number):
        chance = random.Random(number)
        return mutated(data, chance)[:most] if chance.random() < 0.7 else atheris.Mutate(data, most)

    def try_one(data):
        nonlocal tried
        tried += 1
        signal.setitimer(signal.ITIMER_VIRTUAL, SECONDS_AN_INPUT)
        try:
            accepts(parse, data)
        except BaseException as error:  # a panic in a compiled library is no Exception
            frames = [frame for frame in traceback.extract_tb(error.__traceback__) if "/lib/" not in frame.filename]
            place = f"{type(error).__name__} at {Path(frames[-1].filename).name}:{frames[-1].lineno}"
            if place not in faults:
                faults.add(place)
                (folder / f"{name}-{len(faults)}").write_bytes(data)
                print(f"  {name}-{len(faults)}: {place}: {error!s:.100}", flush=True)
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        if processor_seconds() > deadline:
            print(f"{name}: {tried:,} inputs, {len(faults)} faults", flush=True)
            os._exit(bool(faults))

    options = [f"-max_len={MAX_INPUT}", "-len_control=0", "-seed=1", f"-artifact_prefix={folder}/{name}-"]
    atheris.Setup([sys.argv[0], str(corpus), *options], try_one, custom_mutator=mutate)
    atheris.Fuzz()


def main(seconds="180", *names):
    folder, failed = Path(tempfile.mkdtemp(prefix="airlock-fuzz-")), []
    for name in names or load_targets(folder):
        with (folder / f"{name}.log").open("w") as log:
            if subprocess.run([sys.executable, __file__, "--one", name, seconds, folder], stderr=log).returncode:
                failed.append(name)
    sys.exit(f"Faults in {', '.join(failed)}. Their inputs and logs are in {folder}" if failed else 0)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--one"]:
        fuzz(sys.argv[2], float(sys.argv[3]), Path(sys.argv[4]))
    main(*sys.argv[1:])
