"""Works out expressions in a plan's engine and in Node.js."""

import json
import subprocess

import _quickjs

from broker.plans.engine.child import start
from broker.plans.engine.process import order_for
from broker.plans.language.parsing import parse
from broker.plans.language.tree import Refusal
from broker.plans.language.writing import program_of
from tests.support import program

LACKING = "not available"
IN_NODE = """
const plans = JSON.parse(require("fs").readFileSync(0));
console.log(JSON.stringify(plans.map((plan) => new Function(`"use strict"; ${plan}`)())));
"""


def in_engine(plans):
    """One engine runs many plans, since it is slow to start. What is lacking is thrown, and tells them apart."""
    programs = []
    for plan in plans:
        try:
            programs.append(f"(() => {{ {program_of(parse(plan))} }})()")
        except Refusal as refusal:
            assert LACKING in refusal.message, plan
            programs.append(json.dumps(LACKING))
    engine = _quickjs.Context()
    exchange = start(engine, order_for(f"tools.out.put([{', '.join(programs)}])", ["out.put"]))
    return json.loads(exchange(""))["calls"][0]["arguments"]


def compared(expressions):
    """Requires the same result or kind of error from both, and gives the share that the engine did not refuse."""
    caught = f"catch (error) {{ return error.message.includes('{LACKING}') ? '{LACKING}' : error.name }}"
    plans = [f"try {{ return JSON.stringify([{expression}]) }} {caught}" for expression in expressions]
    settings = {"TZ": "UTC", "LANG": "en_US.UTF-8"}
    theirs = subprocess.check_output([program("node"), "-e", IN_NODE], input=json.dumps(plans).encode(), env=settings)
    results = [row for row in zip(plans, in_engine(plans), json.loads(theirs), strict=True) if row[1] != LACKING]
    differing = [f"{plan.removesuffix(caught)}\n  {own}\n  {node}" for plan, own, node in results if own != node]
    assert not differing, "\n".join([f"{len(differing)} differ:", *differing[:12]])
    return len(results) / len(plans)
