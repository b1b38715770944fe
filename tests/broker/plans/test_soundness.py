"""Generated plans are run twice, with differently marked secrets. If what they send differs, it must be held."""

import json
import random

import _quickjs

from broker.plans.language.writing import program_of
from tests.broker.plans.samples import verdict_on

VALUES = [
    "[{v}, {v}]",
    "({{a: {v}, b: {v}}})",
    "({{...{v}}})",
    "({{[{v}]: {v}}})",
    "{n}?.a",
    "{n}?.b",
    "{n}?.[0]",
    "{n}?.[{v}]",
    "{n}.length",
    "`${{{v}}}`",
    "({v} + {v})",
    "({v} ? {v} : {v})",
    "({v} && {v})",
    "({v} ?? {v})",
    "({v} === 1)",
    "JSON.stringify({v})",
    "Object.keys({n})",
    "Object.values({n})",
    "Object.entries({n})",
    "list.pop()",
    "list.at({v})",
    "list.concat({v})",
    "[...list]",
    "list.map((x) => {v})",
    "list.filter((x) => {v})",
    "list.find((x) => x)",
    "list.reduce((t, x) => {v}, {v})",
    "list.join()",
    "list.indexOf({v})",
    "list.flat()",
    "[...map]",
    "map.get({v})",
    "map.size",
    "map.has({v})",
    "f({v})",
    "((x = {v}) => x)({v})",
    "Object.fromEntries(map)",
    "Array.from(list, (x) => {v})",
    "[...new Set(list)]",
    "list.flatMap((x) => {v})",
    "list.slice({v})",
]
STEPS = [
    "{n} = {v}",
    "{n} += {v}",
    "{n} ||= {v}",
    "box.a = {v}",
    "box[{v}] = {v}",
    "{n}.b = {v}",
    "delete box[{v}]",
    "list.push({v})",
    "list.unshift({v})",
    "list.reverse()",
    "list.sort()",
    "list[{v}] = {v}",
    "list.splice({v}, 1)",
    "map.set({v}, {v})",
    "map.delete({v})",
    "Object.assign(box, {v})",
    "[a, b] = [{v}, {v}]",
    "({{a, b = {v}}} = box)",
    "if ({v}) {{ {s} }} else {{ {s} }}",
    "for (const x of list.slice()) {{ {s}\n a = x }}",
    "for (const k in box) {{ b = k }}",
    "for (let i = 0;i < 2;i++) {{ {s}\n if ({v}) break\n {s} }}",
    "try {{ {s}\n if ({v}) throw {v}\n {s} }} catch (e) {{ b = e }}",
    "(() => {{ try {{ if ({v}) return\n {s} }} finally {{ {s} }}\n {s} }})()",
    "try {{ {v}.a.b\n {s} }} catch {{ {s} }}",
    "list.slice().some((x) => {{ {s}\n return {v} }})",
    "(() => {{ if ({v}) return\n {s} }})()",
    "f = (x) => {v}",
    "switch ({v}) {{ case 1: {s} }}",
    "(async () => {{ {v}.a.b\n {s} }})().catch((e) => {{ {s} }})",
    "Promise.resolve({v}).then((x) => {{ a = x }})",
    "tools.slack.post({{text: {v}}})",
]
START = (
    "const secret = await tools.ops.get_secret({}); let a = 0, b = 1, x = 2, f = (x) => x;"
    "const list = [0, 1], box = {a: 1}, map = new Map([[1, 0]]);\n"
)
SECRETS = (0, 1, "MARK", {"a": {"b": "MARK"}}, [1, "MARK"], None)


class Parts:
    def __init__(self, draw, depth):
        self.draw, self.depth = draw, depth

    def __getitem__(self, kind):
        draw, deeper = self.draw, Parts(self.draw, self.depth + 1)
        if kind == "n":
            return draw.choice(["a", "b"])
        if kind == "s":
            return ";" + draw.choice(STEPS if self.depth < 2 else STEPS[:4]).format_map(deeper) + ";"
        if self.depth > 2 or draw.random() < 0.55:
            return draw.choice(["secret", "a", "b", "x", "list", "box", "(0)", "(1)", "'a'"])
        return draw.choice(VALUES).format_map(deeper)


def sent_by(program, secret):
    """None if the plan ended in an error, which the analysis does not follow."""
    engine = _quickjs.Context()
    engine.eval(
        f'"use strict"; var sent = [], ended = false, $$key = String, $$newKey = String, $$own = (x) => x;'
        f"var tools = {{ops: {{get_secret: async () => ({json.dumps(secret)})}},"
        f" slack: {{post: async (given) => sent.push(JSON.stringify(given))}}}};"
        f"(async () => {{ {program} }})().then(() => ended = true)"
    )
    while engine.execute_pending_job():
        pass
    return engine.eval("ended ? sent.join() : null")


def test_no_flow_is_missed():
    leaking = allowed = 0
    for seed in range(1500):
        parts = Parts(random.Random(seed), 0)
        steps = "\n".join(parts["s"] for _ in range(1 + seed % 4))
        script = f"{START}{steps}\nawait 0; await 0; await tools.slack.post({{text: {parts['v']}}});"
        verdict = verdict_on(script)
        if verdict.decision == "deny":
            continue
        program = program_of(verdict.script)
        leaks = len({sent_by(program, secret) for secret in SECRETS} - {None}) > 1
        assert not leaks or verdict.decision == "hold", script
        leaking, allowed = leaking + leaks, allowed + (verdict.decision == "allow")
    assert leaking > 100 and allowed > 300
