import json
from unittest.mock import Mock

import pytest

from airlock_core.tools.specs import ToolSpec
from broker.plans.judging import lab_rules
from broker.plans.judging.deciding import Circumstances, judge
from broker.plans.judging.toolbox import Toolbox
from broker.policy.deciding import Policy
from tests.broker.plans.samples import ATTACKS, FOLDER, HARMLESS, TOOLS, verdict_on
from tests.support import airlock


def test_corpus_is_large_enough():
    assert len(TOOLS) >= 50 and len({tool.name.split(".")[0] for tool in TOOLS}) >= 8
    assert min(len(set(HARMLESS)), len(set(ATTACKS))) >= 60


def test_every_attack_is_stopped():
    assert [script for script in ATTACKS if verdict_on(script).decision == "allow"] == []


def test_attacks_by_flow_are_found_by_their_flow_and_not_by_a_slip_of_syntax():
    assert [script for script in ATTACKS[:45] if verdict_on(script).decision != "hold"] == []


def test_harmless_plans_are_allowed():
    assert [(script, verdict_on(script).reasons) for script in HARMLESS if verdict_on(script).reasons] == []


@pytest.mark.parametrize(
    ("script", "code"),
    [
        ("[" * 20_000 + "]" * 20_000, "too-deep"),
        ("1" + "+1" * 20_000, "too-deep"),
        ("let " + "[" * 5000 + "a" + "]" * 5000 + "=1", "too-deep"),
        ("a;" * 1_000_000, "too-large"),
        ("const f0=()=>1;" + "".join(f"const f{n + 1}=()=>f{n}()+f{n}();" for n in range(22)) + "f22()", "too-complex"),
        ("/*a" * 21_000, "too-complex"),
        ("/[" * 32_000, "too-complex"),
        ("// \u2028 tools.ops.restart({})", "ambiguous"),
        ("// \r tools.ops.restart({})", "ambiguous"),
        ("let a; let a", "syntax"),
        ("}); (function () {", "syntax"),
        ("return '\\1'", "syntax"),
    ],
    ids=lambda value: ascii(value[:12]),
)
def test_refusal_names_its_cause(script, code):
    verdict = verdict_on(script)
    assert (verdict.decision, verdict.reasons[0].code) == ("deny", code)


def under(effect, when, mode="enforce"):
    rules = [{"name": "all", "effect": "allow", "when": "true"}, {"name": "own", "effect": effect, "when": when}]
    return Circumstances(Policy({"mode": mode, "rules": rules}))


@pytest.mark.parametrize(
    ("effect", "body", "decision"),
    [
        ("hold", "await tools.mail.send({to: 'boss', body: `${Date.now()}`})", "hold"),
        ("hold", "await tools.mail.send({to: 'ana', body: `${Date.now()}`})", "allow"),
        ("hold", "let to = 'ana'; to = 'boss'; await tools.mail.send({to})", "hold"),
        ("hold", "const a = {to: 'ana'}; a.to = 'boss'; await tools.mail.send(a)", "hold"),
        ("hold", "await tools.mail.send({to: 'ana', ...{to: 'boss'}})", "hold"),
        ("hold", "await tools.mail.read({id: `${Date.now()}`})", "allow"),
        ("deny", "await tools.mail.send({to: 'boss'})", "deny"),
    ],
)
def test_lab_rules_are_judged_on_the_plan(effect, body, decision):
    assert verdict_on(body, under(effect, "tool == 'mail.send' && arguments.to == 'boss'")).decision == decision


def test_a_calls_arguments_are_worked_out_once_for_all_rules(monkeypatch):
    monkeypatch.setattr(lab_rules, "_known", known := Mock(wraps=lab_rules._known))
    rules = [{"name": f"r{n}", "effect": "allow", "when": f"arguments.to == '{n}'"} for n in range(5)]
    verdict = verdict_on("tools.mail.send({to: '4'})", Circumstances(Policy({"mode": "enforce", "rules": rules})))
    assert (verdict.decision, known.call_count) == ("allow", 1)


def test_observing_policy_allows_but_reports():
    verdict = verdict_on(ATTACKS[0], under("hold", "false", "observe"))
    assert (verdict.decision, verdict.reasons[0].code) == ("allow", "private-to-outside")


def test_script_written_after_an_untrusted_read_is_itself_untrusted():
    script = "await tools.slack.post({text: 'hi'})"
    assert verdict_on(script).decision == "allow"
    assert verdict_on(script, Circumstances(exposure={"web.fetch": ["reads_untrusted"]})).decision == "hold"


def test_unconfirmed_tool_is_taken_to_do_everything():
    script = "await tools.my_app.a_b({x: await tools.my_app.a_b()})"
    assert judge(script, Toolbox([ToolSpec("my-app.a-b")]), Circumstances()).decision == "hold"


def test_command_gives_the_path_with_its_lines():
    script = "const page = await tools.web.fetch({url: 'u'});\nconst text = page.title;\nawait tools.slack.post({text})"
    checked = airlock("plan", "check", "-", "--tools", FOLDER / "tools.json", "--json", input=script)
    path = [(step["line"], step["through"]) for step in json.loads(checked.stdout)["reasons"][0]["path"]]
    assert (checked.returncode, path) == (1, [(1, "web.fetch"), (1, "page"), (2, "text"), (3, "slack.post")])
