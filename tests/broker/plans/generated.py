"""Generates plans over the whole language, and runs each in the engine with several secrets.

    python -m tests.broker.plans.generated [COUNT [FIRST_SEED]]

The built-ins come from the library's own lists, so a new one is tried as soon as it is added.
"""

import json
import random
import sys
from collections import Counter

import _quickjs

from broker.plans.engine.child import start
from broker.plans.engine.process import order_for
from broker.plans.language import library
from broker.plans.language.writing import program_of
from tests.broker.plans.samples import verdict_on


def templates(text):
    """Two spaces or a line break part them. {v} is a value, {s} a statement, and so on: see `Parts`."""
    return text.strip().replace("\n", "  ").split("  ")


READS = templates("""
{n}?.a  {n}?.b  {n}?.[0]  {n}?.[1]  {n}?.[{p}]  {n}?.length  {n}?.size  {n}?.[0]?.[0]  {n}?.a?.length  typeof {n}  !{n}
({n} === {p})  ({n}?.[0] === 'a')  ('a' in ({{...{n}}}))  ({n} instanceof Array)  `${{{n}}}`  +{n}  (([x]) => x)({n})
(([, x]) => x)({n})  (([, ...x]) => x.length)({n})  (({{a}}) => a)({n})  (({{a, ...x}}) => x.b)({n})
(({{length}}) => length)({n})  (({{z = {p}}}) => z)({n})  [...{n}][1]  ({{...{n}}}).a  ((...x) => x[1])(...{n})
Object.keys({n})[0]  Object.values({n})[0]  Object.entries({n})[0]?.[1]  JSON.stringify({n})  {n}?.at?.(-1)
(() => {{ for (const k in {n}) return k }})()  (() => {{ for (const k of {n}) return 1 }})()  {n}?.lastIndex
url.href.length  url.searchParams.get('a')  url.search  url.searchParams.size  map.get({p})  set.has({p})
date.getTime()  pattern.test('aa')  {n}?.message  {n}?.cause?.a  {n}?.index  {n}?.groups  {n}?.status
{n}?.errors?.length
""")
VALUES = templates("""
[{v}, {v}]  [...{n}, {p}]  ({{a: {v}, b: {v}}})  ({{...{v}}})  ({{a: 1, ...{v}}})  ({{[{v}]: {v}}})  ({v} + {v})
({v} ? {v} : {v})  ({v} && {v})  ({v} ?? {v})  ({v} < {v})  f({v})  ({f})({v})  (({f}))?.(...{n})  ({v}, {v})
new Map([[{v}, {v}]])  new Set([{v}, {v}])  new Error({v}, {{cause: {v}}})  new Array({p})  new RegExp({p}, 'g')
new Date({p}, 1)  new URL({p}, 'https://a.example')  new URLSearchParams({v})  structuredClone({v})  URL.canParse({v})
new Intl.NumberFormat('en', {{useGrouping: !{v}}}).format(1000)  new Intl.Collator().compare({v}, {v})
new Intl.DateTimeFormat('en').format(+!{v} * 1e9)  Object.prototype.hasOwnProperty.call({v}, {v})
Object.groupBy({n}, {f})  Array.from({n}, {f})  Array.from({{length: +!{v}}})  Object.fromEntries([[{v}, {v}]])
JSON.parse('[1, {{"a": 2}}]', {f})  JSON.stringify({n}, {f})  'aba'.replace(pattern, {f})  'a1'.match({p})
""")
FUNCTIONS = templates("""
(x) => {v}  (x, y) => {v}  (x) => x === {p}  (x, y) => {{ {s} return {v} }}  (x, y, z) => z  String  f
(x, y) => {{ b = y }}  (x, y) => {{ x.a = {v} }}  (x, y) => {{ y.a = {v} }}  (x, y) => {v} ? 1 : -1
async (x) => {{ await {w}; {s} }}  function g(x) {{ return x === 1 ? {v} : {v} ? g(1) : 0 }}
""")
PROMISES = templates("""
0  Promise.resolve({v})  Promise.resolve().then({f})  tools.ops.list_services({{}})  ({v} ? later : 0)  later
(async () => {{ if ({v}) await 0; {s} return {v} }})()  (async () => {{ await {w}; {s} return 'b' }})()
(async () => {v})()  (async () => {v} ? later : 1)()  Promise.all([{w}, {w}])  Promise.race([{w}, {w}])
Promise.any([{w}, {w}])  Promise.allSettled([{w}, {w}])  Promise.all({n})  Promise.resolve({w}).then({f})
Promise.resolve({w}).catch({f})  Promise.resolve({w}).finally({f})  (async () => {{ if ({v}) throw {v}; return 1 }})()
(async () => {v}.a.b)()
""")
SIMPLE_STEPS = templates("""
{t} = {v}  {t} = {v}  {t} = {m}  {t} += {v}  {t} ||= {v}  {n}.a = {v}  {n}[{p}] = {v}  {m}  {m}  {t} = 'z'
list.push({p})  delete {n}[{p}]  list.length = +!{v}  [a, b] = [{v}, {v}]  ({{a, b = {v}}} = {n})  url.hash = {v}
url.searchParams.append('a', {v})  pattern.lastIndex = +!{v}  f = {f}  tools.slack.post({{text: {p}}})  {w}  later = {w}
""")
STEPS = templates("""
if ({v}) {{ {s} }} else {{ {s} }}  if ({v}) {{ {s} }}  for (const x of [...{n}]) {{ {s} }}  for (x in {n}) {{ {s} }}
for (let i = 0; i < 2; i++) {{ {s} if ({v}) break; {s} }}
out: for (x of [0, 1]) {{ do {{ if ({v}) continue out }} while (0); {s} }}
try {{ {s} if ({v}) throw {v}; {s} }} catch (e) {{ b = e }}  try {{ {v}; {s} }} catch (e) {{ {s} }}
try {{ {s} {s} }} catch {{}}  (() => {{ try {{ if ({v}) return; {s} }} finally {{ {s} }} {s} }})()
(() => {{ if ({v}) return; {s} }})()  switch ({v}) {{ case 1: {s} case 'a': {s} break; default: {s} }}
try {{ {v}.a.b; {s} }} catch {{ {s} }}
""")
WAITING_STEPS = templates("""
{t} = await {w}  await {w}  if ({v}) await {w}  try {{ {t} = await {w} }} catch (e) {{ b = e }}
for await (x of [{w}, {w}]) {{ {s} }}  for (x of [0, 1]) {{ if ({v}) await 0; {s} }}
""")
AIMED = [
    *(f"a = {value}" for value in VALUES),
    *["a = {m}", "{m}", "if (secret) {m}"] * 20,
    *["if (secret) {s}", "try {{ secret.a.b; {s} }} catch {{}}", "a = await {w}", "{w}; await {w}; a = 'y'"] * 8,
    *["(async () => {{ if (secret) await 0; a = 'y' }})(); await 0; a = 'z'", "(async () => {{ secret.a.b; {s} }})()"],
]

# The clock and chance differ between any two runs, whatever the secret.
STATICS = sorted(
    {f"{owner}.{name}" for owner, names in library.STATICS.items() for name in names if not name[0].isupper()}
    - {"Math.random", "Date.now"}
    | {"Date.UTC", *library.FUNCTIONS}
)
SAMPLES = {
    "list": "[]",
    "'aba'": "''",
    "(1)": "1",
    "map": "new Map",
    "set": "new Set",
    "date": "new Date",
    "pattern": "/a/",
}
METHODS = {
    owner: [name for name in sorted(library.METHODS) if _quickjs.Context().eval(f"'{name}' in Object({sample})")]
    for owner, sample in SAMPLES.items()
}
METHODS["url.searchParams"] = [
    "append",
    "delete",
    "entries",
    "forEach",
    "get",
    "getAll",
    "has",
    "keys",
    "set",
    "sort",
    "toString",
    "values",
]
METHODS["later"] = sorted(library.CHAINING)

START = """let a = ['a', 1], b = {a: 1}, x = 2, y = 0, f = (x) => x, later = Promise.resolve(1);
const list = ['a', 1, 0], box = {a: 1}, map = new Map([[1, box], [b, 0]]), set = new Set([1, b]);
const pattern = /a/g;"""
WHEN_USED = {"date": "const date = new Date(1e9);", "url": "const url = new URL('https://a.example/?b=1&a=2');"}
SOURCES = ("const secret = await tools.ops.get_secret({});", "const secret = await tools.web.fetch({url: 'u'});")
SECRETS = (0, 1, "a", "ba", {"a": {"b": "MARK"}}, [1, "a"], [], None)


class Parts:
    def __init__(self, draw, depth=0):
        self.draw, self.depth = draw, depth

    def one_of(self, templates):
        return self.draw.choice(templates).format_map(type(self)(self.draw, self.depth + 1))

    def __getitem__(self, kind):
        draw, is_deep = self.draw, self.depth > 2
        match kind:
            case "t":
                return draw.choice("ab")
            case "n":
                return draw.choice(["a", "a", "b", "b", "list", "list", "box", "map", "set", "secret"])
            case "p":
                return draw.choice(["secret", "(0)", "(1)", "'a'", "'a'", "x"])
            case "f":
                return "(x) => x" if self.depth > 3 else self.one_of(FUNCTIONS)
            case "w":
                return "later" if self.depth > 3 else self.one_of(PROMISES)
            case "s":
                return self.one_of(SIMPLE_STEPS if is_deep or draw.random() < 0.7 else STEPS) + ";"
            case "m":
                return self.call()
        chance = draw.random()
        if self.depth > 3 or chance < 0.25 + 0.15 * self.depth:
            return self[draw.choice("npp")]
        return draw.choice([self.call, lambda: self.one_of(VALUES), lambda: f"({self.one_of(READS)})"])()

    def call(self):
        draw = self.draw
        if draw.random() < 0.15:
            name = draw.choice(STATICS)
        else:
            owner = draw.choice(["list"] * 6 + list(METHODS))
            method = draw.choice(METHODS[owner])
            name = f"{owner}.{method}" if draw.random() < 0.7 else f"{self['n']}?.{method}?."
        calls_back = name.rstrip("?.").rpartition(".")[2] in library.ITERATING | library.CHAINING
        return name + self.one_of(["({f})", "({f})", "({f}, {v})"] if calls_back else ["()", "({v})", "({v}, {v})"])


class Aimed(Parts):
    """Makes plain parts, of which many are the secret. With `only`, each name is that one."""

    def __init__(self, draw, depth, only=None):
        super().__init__(draw, depth)
        self.only = only

    def __getitem__(self, kind):
        if kind == "v" or (kind == "p" and self.only):
            return self.draw.choice(["(1)", "'a'", "x"] + ([] if self.only else ["secret"] * 3 + ["box", "[secret]"]))
        return self.only if kind == "n" and self.only else super().__getitem__(kind)


def plan_for(seed):
    """Every other plan is aimed: one step makes or changes a value with the secret, and that value is read and sent."""
    parts = Parts(draw := random.Random(seed))
    if seed % 2:
        steps = [draw.choice(AIMED).format_map(Aimed(draw, 1)) + ";"]
        read = draw.choice(READS).format_map(Aimed(draw, 3, draw.choice(["a", "a", "a", "b", "list"])))
    else:
        kinds = [["{s}"], ["{s}"], ["{t} = {m}", "{t} = {m}", "{m}"], WAITING_STEPS, ["{w}"]]
        steps = [parts.one_of(draw.choice(kinds)) + ";" for _ in range(draw.randint(1, 4))]
        read = parts.one_of(READS)
    steps += [draw.choice(["", "await tools.ops.list_services({});"]), f"await tools.slack.post({{text: {read}}});"]
    needed = [line for name, line in WHEN_USED.items() if name in "".join(steps)]
    return "\n".join([draw.choice(SOURCES), START, *needed, *steps])


def outward_calls(order, secret):
    """Answers calls in their order, as the service does. None if the plan ends in an error, which is not followed."""
    engine, waiting, sent = _quickjs.Context(), [], []
    engine.set_time_limit(0.3)
    engine.set_memory_limit(16 << 20)
    try:
        exchange = start(engine, order)
        while len(sent) < 50:
            while engine.execute_pending_job():
                pass
            said = json.loads(exchange(""))
            if "error" in (said["ending"] or {}):
                return None
            waiting += said["calls"]
            sent += [call["arguments"] for call in said["calls"] if call["tool"] == "slack.post"]
            if not waiting:
                return json.dumps(sent) if said["ending"] else None
            call = waiting.pop(0)
            is_source = call["tool"] in ("ops.get_secret", "web.fetch")
            exchange(json.dumps({"id": call["id"], "value": secret if is_source else ["a"]}))
    except (_quickjs.JSException, MemoryError):
        pass
    return None


def outcome_of(script):
    """An allowed plan `leaks` if what it sends depends on the secret, and is `untried` if under two runs ended well."""
    verdict = verdict_on(script)
    if verdict.decision != "allow":
        return str(verdict.decision)
    order = order_for(program_of(verdict.script), verdict.tools)
    ended = [calls for secret in SECRETS if (calls := outward_calls(order, secret)) is not None]
    return "untried" if len(ended) < 2 else "leaks" if len(set(ended)) > 1 else "same"


def plans(count, first=0):
    """Yields only plans that use the secret, since no other could leak it."""
    seed = first
    while count:
        if "secret" in (script := plan_for(seed)).partition(START)[2]:
            yield script
            count -= 1
        seed += 1


if __name__ == "__main__":
    outcomes = Counter()
    for plan in plans(*map(int, sys.argv[1:] or [20_000])):
        outcomes[outcome := outcome_of(plan)] += 1
        if outcome == "leaks":
            print(plan.replace(START, ""), end="\n\n", flush=True)
    print(dict(outcomes))
    sys.exit(bool(outcomes["leaks"]))
