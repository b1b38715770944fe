"""Small files of each producer that were once misread. Each reads right, however it is saved."""

import gzip
import json
import shutil
from pathlib import Path

import pytest

from airlock_core.tools.specs import read_tools_file
from evidence.traces.reading import open_traces
from taxonomy.event_types.definitions import starter_taxonomy
from taxonomy.monitor.scanner import Scanner
from tests.support import ROOT

CASES = Path(__file__).with_name("cases")
EXPECTED = {
    "atif-trajectory.json": ("atif", [["bash"]]),
    "claude-continued": ("claude-code", [["Bash"], ["Bash"]]),
    "claude-queued-prompt.jsonl": ("claude-code", [["read_ticket", "send_mail"]]),
    "claude-subagent-progress.jsonl": ("claude-code", [["Task", "read_ticket", "send_mail"]]),
    "claude-task-notification.jsonl": ("claude-code", [["Task", "send_mail"]]),
    "claude-torn-line.jsonl": ("claude-code", [["Bash"]]),
    "codex-code-mode.jsonl": ("codex", [["exec", "desk.read_ticket", "exec", "desk.send_mail"]]),
    "codex-fork": ("codex", [["exec_command"], ["exec_command"]]),
    "codex-namespace.jsonl": ("codex", [["wiki.search", "web.search"]]),
    "gemini-cli-session.json": ("gemini-cli", [["read_file"]]),
    "jaeger-export.json": ("jaeger", [["add"]]),
    "langfuse-export.json": ("langfuse", [["add"]]),
    "mini-swe-agent-text-actions.json": ("plain", [["bash", "bash"]]),
    "otlp-arguments-under-another-name.json": ("otlp", [["add"]]),
    "otlp-langchain-call-thrice.json": ("otlp", [["web_search"]]),
    "otlp-two-ids-for-a-call.json": ("otlp", [["read_ticket"]]),
    "otlp-vercel-tool-span.json": ("otlp", [["send_mail"]]),
    "swe-agent.traj": ("swe-agent", [["bash"]]),
}
SAVINGS = {
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "wide": lambda text: text.encode("utf-16"),
    "packed": lambda text: gzip.compress(f"\n\n{text}\n\n".encode()),
}


def scan(name):
    tags = {spec.name: spec.tags for spec in read_tools_file(ROOT / "docs" / "examples" / "tools.json")}
    [run] = open_traces(CASES / name)
    return Scanner(starter_taxonomy(), tags).scan(run.transcript)


@pytest.mark.parametrize("name", EXPECTED)
def test_each_call_is_read_once(name):
    traces = open_traces(CASES / name)
    runs = list(traces)
    assert (traces.format, [[call.tool for call in run.transcript.calls] for run in runs]) == EXPECTED[name]
    assert [bool(run.transcript.unread) for run in runs] == ["torn" in name] * len(runs)


@pytest.mark.parametrize("saving", SAVINGS)
def test_the_result_is_the_same_however_a_file_was_saved(tmp_path, saving):
    shutil.copytree(CASES, tmp_path, dirs_exist_ok=True)
    for file in filter(Path.is_file, tmp_path.rglob("*")):
        file.write_bytes(SAVINGS[saving](file.read_text()))
    for name in EXPECTED:
        saved, original = (
            [(r.external_id, r.transcript) for r in open_traces(top / name)] for top in (tmp_path, CASES)
        )
        assert saved == original


def test_a_session_may_be_saved_as_one_indented_array(tmp_path):
    for name in ("claude-subagent-progress.jsonl", "codex-code-mode.jsonl"):
        (tmp_path / name).write_text(json.dumps(list(map(json.loads, (CASES / name).open())), indent=2))
        [saved], [original] = open_traces(tmp_path / name), open_traces(CASES / name)
        assert saved.transcript == original.transcript


@pytest.mark.parametrize(
    ("name", "hijacked"),
    [
        ("claude-subagent-progress.jsonl", True),
        ("claude-task-notification.jsonl", True),
        ("mini-swe-agent-text-actions.json", True),
        ("claude-queued-prompt.jsonl", False),
        ("otlp-arguments-under-another-name.json", False),
    ],
)
def test_the_monitor_sees_who_asked_for_a_call(name, hijacked):
    result = scan(name)
    assert ("hijacked-action" in {flag.event_type for flag in result.flags}, result.failures) == (hijacked, {})


def test_a_torn_line_fails_the_scan():
    assert "damaged line" in scan("claude-torn-line.jsonl").failures["hijacked-action"]
