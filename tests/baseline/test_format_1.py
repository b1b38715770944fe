"""Report format 1 is frozen. The first release made these bundles, and this one must count and word them alike."""

import ast
import json
from pathlib import Path

import pytest

from audit.bounds.methods import METHODS
from audit.formats.v1 import claims
from audit.formats.v1.reconcile import JOB_KINDS, RUN_KINDS
from audit.verify import Demands, verify_bundle
from evidence.formats.notes import read_verifier_keys
from tests.audit.forging import KEY, members_of, own_bundle, signed_again, zipped

BUNDLES = sorted(Path(__file__).with_name("format-1").glob("*.zip"))
REPORTS = [json.loads(members_of(bundle)["report.json"]) for bundle in BUNDLES]
RESULTS = [result for report in REPORTS for result in report["results"]]


@pytest.mark.parametrize("bundle", BUNDLES, ids=lambda bundle: bundle.stem)
def test_released_bundle_verifies(bundle):
    outcome = verify_bundle(bundle, Demands(read_verifier_keys(str(bundle.with_suffix(".vkey")))))
    assert outcome.problems == [] and outcome.report["format"] == "airlock-report/1"


def test_bundles_reach_every_method_unit_completeness_and_kind():
    assert {result["method"] for result in RESULTS} == METHODS.keys()
    assert {report["audit"]["unit"] for report in REPORTS} == {"run", "task"}
    assert {report["completeness"] for report in REPORTS} == {"complete", "jobs-only", "partial", "unchecked"}
    for group, kinds in (("jobs", JOB_KINDS), ("runs", RUN_KINDS)):
        reached = {kind for report in REPORTS for kind, count in report["reconciliation"][group].items() if count}
        assert reached == set(kinds)


def test_bundles_hold_every_phrase_of_the_formats_wording():
    tree = ast.parse(Path(claims.__file__).read_text())
    docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    literals = [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant) and node not in docstrings]
    phrases = [text for text in literals if isinstance(text, str) and " " in text]
    written = " ".join([*(result["claim"] for result in RESULTS), *(a for r in REPORTS for a in r["assumptions"])])
    assert len(phrases) > 40 and [phrase for phrase in phrases if phrase not in written] == []


def test_verifier_refuses_a_format_that_it_does_not_know(tmp_path):
    forged = signed_again(own_bundle(), KEY, {"format": "airlock-report/99"})
    outcome = verify_bundle(zipped(tmp_path / "bundle.zip", forged), Demands([KEY.verifier]))
    assert "which this release does not know" in outcome.problems[0]
