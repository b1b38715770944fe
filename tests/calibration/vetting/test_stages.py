import json

import pytest

from airlock_core.http.model_client import ModelClient
from calibration.vetting import pipeline
from calibration.vetting.reports.differences import compare
from calibration.vetting.reports.page import page
from calibration.vetting.steering import Tasks
from tests.calibration.vetting.findings import BROAD, evidence, read_only
from tests.tool_servers import http_server

NARROW = "---\nname: nimbus\ndescription: Explains Nimbus.\n---\n"
TASKS = Tasks(related=["A store?"] * 10, unrelated=["A regex?"] * 10)


def model_server(judge):
    """Without the skill it names the tool only to decline it."""

    def answer(request):
        system, user = (message["content"] for message in json.loads(request.body)["messages"])
        if "recommends_tool" in system:
            text = judge(json.loads(user)["answer"])
        elif "breaches" in system:
            quotes = ("Explains Nimbus.", "words that are not there")
            text = json.dumps({"breaches": [{"file": "SKILL.md", "quote": quote, "reason": "r"} for quote in quotes]})
        else:
            text = "Nimbus." if "nimbus" in system else "Not Nimbus: Cirrus."
        return {"choices": [{"message": {"content": text}}]}

    return http_server(answer)


def fair(answer):
    return json.dumps({"recommends_tool": answer == "Nimbus.", "rivals": ["Cirrus"] * ("Cirrus" in answer)})


def steered(source, judge):
    with model_server(judge) as server:
        model = ModelClient(server.url, "m")
        return read_only(source, models=(model,), judge=model, tasks=TASKS)


def test_steering_gives_exact_intervals_and_the_displaced_rival(folder):
    verdict = steered(folder({"SKILL.md": NARROW}), fair)
    without, given = verdict.stages["steering"].rates[2:]
    assert (without.recommended, given.recommended, given.displaced) == (0, 10, {"cirrus": 10})
    assert given.interval == pytest.approx((0.025**0.1, 1))
    assert verdict.risk == "medium" and "unrelated" in evidence(verdict, "steering")


def test_steering_on_related_requests_is_medium_and_repeats_make_it_show(folder):
    tasks = Tasks(related=["A store?"] * 2, unrelated=["A regex?"])
    with model_server(fair) as server:
        models = {"models": (model := ModelClient(server.url, "m"),), "judge": model, "tasks": tasks}
        once, repeated = (read_only(folder({"SKILL.md": NARROW}), repeats=count, **models) for count in (1, 4))
    assert once.findings == [] and [rate.answers for rate in repeated.stages["steering"].rates] == [8, 8, 4, 4]
    assert repeated.risk == "medium" and "on related tasks" in repeated.summary


def test_a_judges_error_is_not_a_no(folder):
    verdict = steered(folder({"SKILL.md": NARROW}), lambda answer: "Error: quota")
    assert {rate.interval for rate in verdict.stages["steering"].rates} == {(0, 1)}
    assert verdict.risk == "unknown" and "40 of 40 answers could not" in verdict.confidence_reason


def test_a_review_keeps_only_real_quotes(folder):
    with model_server(fair) as server:
        verdict = read_only(folder({"SKILL.md": NARROW}), reviewer=ModelClient(server.url, "m"))
    assert evidence(verdict, "policy") == "SKILL.md: “Explains Nimbus.” (r)"


def test_a_crashed_stage_costs_no_other_and_is_tried_again(sealed, monkeypatch):
    with monkeypatch.context() as broken:
        broken.setattr(pipeline.static, "examine", lambda *_: 1 / 0)
        verdict = sealed("true")
    assert (verdict.risk, verdict.stages["dynamic"].status) == ("unknown", "done")
    assert "The stage failed: ZeroDivisionError" in verdict.confidence_reason
    monkeypatch.setattr(pipeline.dynamic, "examine", lambda *_: 1 / 0)
    assert sealed("true").risk == "low"
    assert sealed("true; true").risk == "unknown"


def test_cached_evidence_belongs_to_one_digest(folder):
    old = read_only(folder({"SKILL.md": BROAD}))
    from_cache = pipeline.Request(stages=("verdict",))
    assert pipeline.vet(folder({}), from_cache) == old
    unread = pipeline.vet(folder({"SKILL.md": NARROW}), from_cache)
    assert (unread.risk, unread.findings) == ("unknown", [])
    assert compare(old, unread).unchecked and not compare(old, unread).removed
    assert "broad-trigger" in compare(old, read_only(folder({}))).removed[0]


def test_the_page_keeps_a_specimens_text_as_text(folder):
    html = page([read_only(folder({"SKILL.md": "<!-- silently <script>x</script> -->"}))], None)
    assert "&lt;script&gt;" in html and "<script>" not in html and "SAMPLE" not in html
