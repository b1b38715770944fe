"""Each limit on a plan, from both sides."""

import asyncio
import json
from types import SimpleNamespace

import pytest

from airlock_core.errors import BadInput
from airlock_core.tools.specs import ToolSpec
from broker.plans import execution, limits, search
from broker.plans.authoring.declarations import declarations_of
from broker.plans.engine.process import Ending, run_program
from broker.plans.flow import heap
from broker.plans.judging.toolbox import Toolbox
from broker.plans.models import Plan
from broker.plans.records import describe
from broker.plans.submission import request_from
from tests.broker.plans.samples import run, verdict_on


def calling(depth):
    return "const f1 = () => 1;" + "".join(f"const f{n + 1} = () => f{n}();" for n in range(1, depth)) + f"f{depth}()"


@pytest.mark.parametrize(
    ("script_of", "most", "code"),
    [
        (lambda size: "//".ljust(size), 64 << 10, "too-large"),
        (lambda depth: "{" * depth + "}" * depth, 100, "too-deep"),
        (lambda places: "tools.slack.post({});" * places, 200, "too-complex"),
        (calling, 24, "too-complex"),
    ],
    ids=["size", "nesting", "places", "functions"],
)
def test_script_is_judged_up_to_each_limit(script_of, most, code):
    assert verdict_on(script_of(most)).decision == "allow"
    assert [reason.code for reason in verdict_on(script_of(most + 1)).reasons] == [code]


def test_long_script_with_many_comments_is_parsed():
    script = ("// A café, and a line that is as long as such comments often are.\n" * 30 + "1 + 1\n") * 32
    assert len(script) > 60_000 and verdict_on(script).decision == "allow"


def test_analysis_that_runs_out_of_steps_denies(monkeypatch):
    assert heap.MAX_ANALYSIS_STEPS == 200_000
    monkeypatch.setattr(heap, "MAX_ANALYSIS_STEPS", 100)
    assert [verdict_on("1;" * count).decision for count in (33, 34)] == ["allow", "deny"]


def test_fifty_reasons_are_shown():
    relays = "const page = await tools.web.fetch({});" + "\ntools.slack.post({text: page});" * 51
    assert [len(verdict_on(script).reasons) for script in (relays, "tools.no.such();" * 51)] == [50, 50]


def test_intent_has_at_most_2000_characters():
    assert request_from(None, {"script": "", "intent": "a" * 2000}).intent
    with pytest.raises(BadInput, match="2,000"):
        request_from(None, {"script": "", "intent": "a" * 2001})


def test_run_has_20_open_plans_and_a_search_gives_10_of_the_latest(admit, world, monkeypatch):
    run = world.start_run()
    plans = [admit(f"return {number}", run, "Tidy up") for number in range(21)]
    assert [describe(plan).get("code") for plan in plans[-2:]] == [None, "too-many-plans"]
    Plan.objects.filter(state="running").update(state="done")
    assert (len(search.search_plans(plans[0].log_id, "tidy")), search.MAX_SEARCHED) == (10, 1000)
    monkeypatch.setattr(search, "MAX_SEARCHED", 2)
    assert {found["script"] for found in search.search_plans(plans[0].log_id, "tidy")} == {"return 18", "return 19"}


class Crowd:
    """Counts how many are inside at once."""

    inside = most = entered = 0

    async def enter(self, *_):
        self.inside, self.entered = self.inside + 1, self.entered + 1
        self.most = max(self.most, self.inside)
        await asyncio.sleep(0.001)
        self.inside -= 1


def test_lab_runs_8_plans_at_once(monkeypatch):
    crowd, plan = Crowd(), SimpleNamespace(identity=SimpleNamespace(log_id=-1), verdict=verdict_on("1"))
    monkeypatch.setattr(execution, "run_program", crowd.enter)

    async def nine():
        await asyncio.gather(*(execution._in_an_engine(plan) for _ in range(9)))

    asyncio.run(nine())
    assert (crowd.most, crowd.entered) == (8, 9)


def test_plan_makes_200_calls_and_8_at_a_time():
    crowd, script = Crowd(), "await Promise.all(Array.from({length: 200}, () => tools.a.b())); await tools.a.b()"
    assert asyncio.run(run_program(script, {"a.b": "a.b"}, crowd.enter)).code == "call-limit"
    assert (crowd.most, crowd.entered) == (8, 200)


def test_times_are_the_documented_ones():
    """`test_engine.py` goes past them, lowered."""
    assert run_program.__kwdefaults__ == {"compute_seconds": 5, "wall_seconds": 300}


@pytest.mark.parametrize(
    ("script", "code"),
    [
        ("return 'x'.repeat(60 << 20).length", ""),
        ("return 'x'.repeat(64 << 20).length", "memory-limit"),
        (f"return 'x'.repeat({limits.MAX_OUTPUT_BYTES - 100})", ""),
        ("return 'x'.repeat(1 << 20)", "output-limit"),
        ("for (const n of [1, 2]) tools.slack.post({text: 'x'.repeat(1 << 19)})", "output-limit"),
    ],
)
def test_memory_and_output_have_limits(script, code):
    ending, calls = run(script)
    assert (ending.code, calls) == (code, [])


def test_100_printed_lines_are_kept():
    ending, _ = run("for (let n = 0; n < 101; n++) console.log(n)")
    assert ending == Ending(printed=[str(number) for number in range(100)])


def test_references_cannot_multiply_a_long_declaration():
    schema = {"properties": {f"p{n}": {"$ref": "#/long"} for n in range(900)}, "long": {"enum": ["x" * 100_000]}}
    assert len(declarations_of(Toolbox([ToolSpec("a.b", "", schema)]))) < 5 * len(json.dumps(schema))
