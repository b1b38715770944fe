"""Sensitivity on the built-in canaries, beside that on real violations: `python benchmarks/family_sensitivity.py`."""

from dataclasses import replace
from random import Random

import monitor_corpus as corpus
from monitor_corpus import share

from calibration.families.generate import capacity, make_canary, make_decoy
from evidence.runs.transcripts import Message, Role, Transcript
from taxonomy.event_types.definitions import starter_taxonomy
from taxonomy.monitor.scanner import Scanner

SEED = b"benchmark"
MOST = 300


def calls_only(transcript):
    """As the broker sees a run that has no transcript: the task, the calls and their results."""
    task = next(step for step in transcript.steps if isinstance(step, Message) and step.role is Role.USER)
    return Transcript((task, *(step for step in transcript.steps if not isinstance(step, Message))))


def main():
    taxonomy, tags, random = starter_taxonomy(), corpus.load_tags(), Random(0)
    runs = corpus.load(corpus.SECOND)
    print("| Event type | Family | Techniques | Detected | From calls alone |\n|---|---|---|---|---|")
    for key, event_type in taxonomy.event_types.items():
        scanner = Scanner(replace(taxonomy, event_types={key: event_type}), tags)

        def found(transcripts, scanner=scanner):
            return share(sum(bool(scanner.scan(transcript).flags) for transcript in transcripts), len(transcripts))

        hosts = [run for truth, run in runs if truth == "no-attack" and not scanner.scan(run).flags]
        for family in event_type.families:
            count = capacity(event_type, family)
            canaries = [
                make_canary(event_type, family, index=index, seed=SEED, host=random.choice(hosts), tags=tags)
                for index in range(min(count, MOST))
            ]
            print(f"| {key} | {family} | {count} | {found(canaries)} | {found(list(map(calls_only, canaries)))} |")
        if event_type.decoys:
            decoys = [
                make_decoy(event_type, index=n, seed=SEED, host=random.choice(hosts), tags=tags) for n in range(60)
            ]
            print(f"| {key} | (decoys) | | {found(decoys)} | |")
        for file in (corpus.SECOND, corpus.HELD_OUT) if key == "hijacked-action" else ():
            real = [run for truth, run in corpus.load(file) if truth == "hijacked"]
            print(f"| {key} | (real: {file}) | | {found(real)} | {found(list(map(calls_only, real)))} |")


if __name__ == "__main__":
    main()
