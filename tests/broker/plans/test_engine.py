"""Mostly with the analysis switched off: the process is the boundary."""

import asyncio
import sys
from contextlib import suppress

import psutil
import pytest

from broker.plans.engine import process
from tests.broker.plans.samples import HARMLESS, run
from tests.servers import eventually
from tests.support import program


@pytest.fixture(params=["bubblewrap", "bare"])
def confinement(request, monkeypatch):
    if request.param == "bubblewrap":
        program("bwrap")
        assert process.command()[1]
    else:
        monkeypatch.setattr(process.bubblewrap, "arguments", lambda _: (_ for _ in ()).throw(process.Unavailable("no")))
        monkeypatch.setattr(process, "command", process.command.__wrapped__)


def test_rewritten_plans_do_what_their_text_does():
    for script in HARMLESS[::3]:
        ending, calls = run(script)
        assert ending.code == "", (script, ending)
        assert (ending, calls) == run(script, analysed=False, tools={tool: tool for tool, _ in calls})


def test_no_host_object_is_in_reach(confinement):
    names = ["std", "os", "process", "require", "fetch", "print", "globalThis", "eval", "Function", "Reflect", "Proxy"]
    ending, _ = run(f"return [{', '.join(f'typeof {name}' for name in names)}]", analysed=False)
    assert ending.result == ["undefined"] * len(names)


@pytest.mark.parametrize(
    ("script", "code"),
    [
        ("return await import('os')", "script-error"),
        ("return (async () => {}).constructor('return this')()", "script-error"),
        ("return tools.web.fetch.constructor('return this')()", "script-error"),
        ("Object.prototype.x = 1", "script-error"),
        ("await tools.mail.send({})", "script-error"),
        ("await tools.web.fetch({toJSON: () => ({})}); await new Promise(() => {})", "script-error"),
        ("const f = () => f(); f()", "script-error"),
        ("for (;;) { try { for (;;); } catch {} }", "time-limit"),
        ("/(a+)+$/.test('a'.repeat(60) + 'b')", "time-limit"),
        ("const a = []; for (;;) a.push(new Array(1e6).fill(1))", "memory-limit"),
        ("for (;;) await tools.web.fetch({})", "call-limit"),
    ],
)
def test_hostile_script_ends_within_its_limits(script, code):
    ending, calls = run(script, analysed=False, tools={"web.fetch": "web.fetch"}, compute_seconds=1)
    assert ending.code == code
    assert len(calls) <= 200 and {tool for tool, _ in calls} <= {"web.fetch"}


def test_kill_timer_ends_a_plan(confinement):
    assert run("for (;;);", analysed=False, wall_seconds=0.3, compute_seconds=600)[0].code == "time-limit"


@pytest.mark.parametrize(
    "script",
    [
        "let k = 'constr'; k += 'uctor'; return [][k]",
        "let k = '__proto'; k += '__'; const { [k]: p } = {}; return p",
        "let k = 'toJ'; k += 'SON'; return { [k]: () => 1 }",
        "return Object.fromEntries([['then', () => 1]])",
        "let k = 'push'; return [][k]",
        "return JSON.parse('{\"toString\": 0}', (key, value) => key ? () => 1 : value)",
    ],
)
def test_keys_built_at_run_time_are_guarded(script):
    assert "may" in run(script)[0].detail


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ('{"calls": [{"id": 0, "tool": "mail.send", "arguments": {}}], "ending": null}', "tool-not-approved"),
        ('{"calls": [{"tool": []}], "ending": 1}', "engine-failed"),
    ],
)
def test_child_that_lies_reaches_no_other_tool(monkeypatch, line, code):
    monkeypatch.setattr(process, "command", lambda: ([sys.executable, "-S", "-c", f"input(); print({line!r})"], False))
    assert asyncio.run(process.run_program("", {"web.fetch": "web.fetch"}, None)).code == code


def test_long_arguments_and_results_pass_whole():
    ending, calls = run("const text = 'é😀'.repeat(9000) + 'x'; await tools.slack.post({ text }); return text")
    assert ending.result == calls[0][1]["text"] == "é😀" * 9000 + "x"


@pytest.mark.skipif(sys.platform != "linux", reason="it reads the child's limits from /proc")
def test_child_has_no_environment_and_can_open_nothing(confinement, monkeypatch):
    monkeypatch.setenv("PLAN_TEST_SECRET", "hidden")
    children = []

    async def look(tool, arguments):
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                if (words := child.cmdline())[1:3] == ["-I", "-S"] and words[3].endswith("child.py"):
                    children.append((child, set(child.environ()) - {"PWD"}, child.rlimit(psutil.RLIMIT_NOFILE)))

    asyncio.run(process.run_program("await tools.a.b()", {"a.b": "a.b"}, look))
    [(child, environment, open_files)] = children
    assert (environment, open_files) == (set(), (0, 0))
    eventually(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE)
