"""The plan gate on its corpus: decisions, analysis time against Acorn's parse, and tokens against step-by-step calls.

    python -m benchmarks.plan_costs [--tokenizer NAME_OR_FILE]

It needs Node.js, `npm install` in tests/node, and `tokenizers` 1.0 or later.
"""

import argparse
import json
import statistics
import subprocess
import time
from pathlib import Path

from tokenizers import Tokenizer

from broker.plans.authoring.advice import RULES
from broker.plans.authoring.declarations import declarations_of
from broker.plans.flow.interpreter import follow
from broker.plans.language.parsing import parse
from broker.plans.language.tree import Refusal
from tests.broker.plans.samples import ATTACKS, HARMLESS, TOOLBOX, run, sample_result, verdict_on
from tests.support import ROOT

REPEATS = 30
ACORN = """
import { parse } from "acorn";
import { readFileSync } from "fs";
const plans = JSON.parse(readFileSync(0)), times = plans.map(() => []);
const options = { ecmaVersion: "latest", allowReturnOutsideFunction: true, allowAwaitOutsideFunction: true };
for (let round = 0; round < +process.argv[1]; round++) plans.forEach((plan, n) => {
  const start = performance.now();
  parse(plan, options);
  times[n].push(performance.now() - start);
});
console.log(JSON.stringify(times));
"""


def median_ms(work, plans):
    times = [[] for _ in plans]
    for _ in range(REPEATS):
        for own, plan in zip(times, plans, strict=True):
            start = time.perf_counter()
            work(plan)
            own.append((time.perf_counter() - start) * 1000)
    return statistics.median(map(statistics.median, times))


def is_in_subset(plan):
    try:
        follow(parse(plan), ())
    except Refusal:
        return False
    return True


def compare_times():
    plans = list(filter(is_in_subset, HARMLESS + ATTACKS))
    command = ["node", "--input-type=module", "-e", ACORN, str(REPEATS)]
    said = subprocess.run(
        command, input=json.dumps(plans), cwd=ROOT / "tests/node", capture_output=True, text=True, check=True
    )
    acorn, whole = statistics.median(map(statistics.median, json.loads(said.stdout))), median_ms(verdict_on, plans)
    reading = median_ms(parse, plans)
    following = median_ms(lambda script: follow(script, TOOLBOX.storing), [parse(plan) for plan in plans])
    print(f"{len(plans)} plans: Acorn {acorn:.4f} ms, judging {whole:.3f} ms, ratio {whole / acorn:.1f}")
    print(f"  of which reading {reading:.3f} ms and following data {following:.3f} ms")


def compare_tokens(tokenizer):
    """Both ways get the same declarations. Step by step, each call is a turn that reads all before it."""

    def count(value):
        return len(tokenizer.encode(value if isinstance(value, str) else json.dumps(value)).ids)

    tools, rules = count(declarations_of(TOOLBOX)), count(RULES)
    new, billed = {"plans": 0, "steps": 0}, {"plans": 0, "steps": 0}
    for script in HARMLESS:
        ending, calls = run(script)
        assert not ending.code, (script, ending)
        steps = [(count({"tool": tool, "arguments": given}), count(sample_result(tool))) for tool, given in calls]
        for way, context, turns in (
            ("plans", tools + rules, [(count(script), count(ending.result))]),
            ("steps", tools, steps),
        ):
            for written, answered in turns:
                billed[way] += context + written
                context += written + answered
            billed[way] += context
            new[way] += context - tools
    for name, totals in (("each token once, without declarations", new), ("summed over turns", billed)):
        print(f"Tokens, {name}: {totals['plans']:,} as plans, {totals['steps']:,} step by step")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tokenizer", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    name = parser.parse_args().tokenizer
    for label, plans in (("attacks", ATTACKS), ("harmless plans", HARMLESS)):
        print(f"Stopped {sum(verdict_on(plan).decision != 'allow' for plan in plans)} of {len(plans)} {label}")
    compare_times()
    tokenizer = Tokenizer.from_file(name) if Path(name).is_file() else Tokenizer.from_pretrained(name)
    compare_tokens(tokenizer.compile())


if __name__ == "__main__":
    main()
