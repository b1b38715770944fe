"""Generated plans are run in the engine with different secrets. An allowed one must send the same each time."""

from collections import Counter
from pathlib import Path

import pytest

from broker.plans.flow.control import Control
from tests.broker.plans.generated import outcome_of, plans
from tests.broker.plans.samples import run, verdict_on

CASES = sorted(Path(__file__).with_name("cases").glob("*.js"))
SECRET = "const s = await tools.ops.get_secret({});"


def test_no_allowed_plan_leaks():
    outcomes = {plan: outcome_of(plan) for plan in plans(300)}
    assert [plan for plan, outcome in outcomes.items() if outcome == "leaks"] == []
    counts = Counter(outcomes.values())
    assert counts["same"] > 80 and counts["hold"] > 80


def test_the_generated_plans_find_an_analysis_that_forgets_which_keys_there_are(monkeypatch):
    holding = Control.holding

    def forgetful(self, node, kind, members, shape=frozenset(), part=""):
        self.put(self.make(node, kind, part).shape, shape)
        return holding(self, node, kind, members, frozenset(), part)

    monkeypatch.setattr(Control, "holding", forgetful)
    assert any(outcome_of(plan) == "leaks" for plan in plans(2000))


@pytest.mark.parametrize("case", CASES, ids=[case.stem for case in CASES])
def test_each_case_gets_the_decision_in_its_name(case):
    assert verdict_on(case.read_text()).decision == case.stem.partition("-")[0]


@pytest.mark.parametrize(
    "steps",
    [
        "let x; (async () => { if (s) await 0; await 0; x = 1 })(); await 0; x = 2; await 0",
        "let y = 1; const p = Promise.resolve().then(() => 0).then(() => y);"
        "if (s) await 0; await 0; y = 2; const x = await p",
        "const x = await Promise.race([(async () => { if (s) await 0; return 1 })(), (async () => 2)()])",
        "let x = 1; (async () => { s.a.b; x = 2 })()",
        "const u = new URL('https://a.example'), q = u.searchParams; q.set('k', { s }.s); const x = u.href.length",
        "const u = new URL('https://a.example'); u.hash = [s]; const x = u.href === 'a'",
        "const p = structuredClone(/a/g); if (s) p.test('a'); const x = p.test('a')",
    ],
)
def test_what_order_or_a_shared_object_gives_away_is_held(steps):
    assert verdict_on(f"{SECRET} {steps}; await tools.slack.post({{ text: x }})").decision == "hold"


@pytest.mark.parametrize(
    "script",
    [
        "async function main() { SECRET if (s) await tools.drive.write({}); await POST } return main()",
        "const main = async () => { SECRET if (s) await tools.drive.write({}); await POST };"
        "await main().then(console.log)",
        "SECRET await Promise.all(Object.keys(s).map(async (k) => { if (k) await tools.drive.read({ path: k }) }));"
        "await POST",
        "const a = async () => (await tools.ops.get_secret({})).id, b = async () => (await tools.ops.encode({})).id;"
        "const [, text] = await Promise.all([a(), b()]); await tools.slack.post({ text })",
        "const URL = 'https://a.example', { format, append } = { format: (x) => x, append: () => 1 };"
        "format(append(URL))",
        "const n = await (async () => [1])().then((x) => x.length) + 1; if (n !== 2) throw n",
    ],
)
def test_ordinary_concurrent_code_is_allowed_and_runs(script):
    script = script.replace("SECRET", SECRET).replace("POST", "tools.slack.post({ text: 'done' })")
    assert verdict_on(script).reasons == [] and run(script)[0].code == ""
