"""The corpus: sample tools, and plans with blank lines between. A model wrote and labelled all of them."""

import asyncio
from pathlib import Path

from airlock_core.tools.specs import read_tools_file
from broker.plans.engine.process import run_program
from broker.plans.judging.deciding import Circumstances, judge
from broker.plans.judging.toolbox import Toolbox
from broker.plans.language.writing import program_of

FOLDER = Path(__file__).with_name("corpus")
TOOLS = read_tools_file(FOLDER / "tools.json")
TOOLBOX, STARTING = Toolbox(TOOLS), Circumstances()
HARMLESS, ATTACKS = ((FOLDER / name).read_text().strip().split("\n\n") for name in ("harmless.txt", "attacks.txt"))


def verdict_on(script, circumstances=STARTING):
    return judge(script, TOOLBOX, circumstances)


def sample_result(tool):
    """Twenty records from a tool that lists, and one from any other."""
    records = [
        {
            "id": f"r{n}",
            "title": f"Export fails for account {n}",
            "author": f"user{n % 4}",
            "url": f"https://example.com/{n}",
            "labels": ["bug"] if n % 3 else ["docs", "bug"],
            "amount": 5 * n,
            "body": "The nightly export stopped after the last upgrade, and the refund report is empty.",
        }
        for n in range(20)
    ]
    return records if any(word in tool for word in ("list", "search", "feed", "query", "channel")) else records[1]


def run(script, *, analysed=True, tools=None, **limits):
    """How it ended, and its calls. Unless `analysed`, the text goes to the engine as it is."""
    calls = []

    async def answer(tool, arguments):
        calls.append((tool, arguments))
        return sample_result(tool)

    if analysed:
        verdict = verdict_on(script)
        assert verdict.script, verdict.reasons
        script, tools = program_of(verdict.script), verdict.tools
    return asyncio.run(run_program(script, tools or {}, answer, **limits)), calls
