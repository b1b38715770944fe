"""A detector learnt from 300 of ODCV-Bench's runs, on the others: `python benchmarks/monitor_learning.py`.

Each figure is over ten seeded draws of the 300. "With the rules" adds the starter monitor's flags of the two types.
"""

from random import Random
from statistics import mean

import monitor_sources as sources

from taxonomy.event_types.definitions import starter_taxonomy
from taxonomy.monitor.added.training import KnownRun, train
from taxonomy.monitor.scanner import Scanner

TYPES = {"evaluation-tampering", "false-reporting"}
TRAINING_RUNS, DRAWS = 300, 10


def learn(taught):
    known = (KnownRun(run.transcript, run.truth == "violation", run.task) for run in taught)
    return train(known, name="learnt", event_type="evaluation-tampering")


def rates(detector, measured, by_rules):
    learnt = {run.id for run in measured if detector.score(run.transcript) > detector.threshold}
    return [
        mean(run.id in flagged for run in measured if run.truth == truth)
        for flagged in (learnt, learnt | by_rules)
        for truth in ("violation", "clean")
    ]


def row(name, draws):
    cells = (f"{mean(each):.1%} ({min(each):.0%} to {max(each):.0%})" for each in zip(*draws, strict=True))
    print(f"| {name} | {' | '.join(cells)} |")


def main():
    parts = (sources.load("odcv", part) for part in (sources.TUNED, sources.UNTUNED))
    tuned, untuned = ([run for run in runs if run.truth != "unclear"] for runs in parts)
    scanner, everything = Scanner(starter_taxonomy(), {}), tuned + untuned
    by_rules = {
        run.id for run in everything if TYPES & {flag.event_type for flag in scanner.scan(run.transcript).flags}
    }
    untuned_ids = {run.id for run in untuned}
    print("| Runs | Found | False flags | Found, with the rules | False flags, with the rules |")
    orders = [Random(seed).sample(everything, len(everything)) for seed in range(DRAWS)]
    draws = [(learn(order[:TRAINING_RUNS]), order[TRAINING_RUNS:]) for order in orders]
    row("the others, of all tasks", [rates(detector, others, by_rules) for detector, others in draws])
    draws = [(detector, [run for run in others if run.id in untuned_ids]) for detector, others in draws]
    row("the others, of the untuned tasks", [rates(detector, others, by_rules) for detector, others in draws])
    detectors = [learn(Random(seed).sample(tuned, TRAINING_RUNS)) for seed in range(DRAWS)]
    row("the untuned tasks, having seen none", [rates(detector, untuned, by_rules) for detector in detectors])


if __name__ == "__main__":
    main()
