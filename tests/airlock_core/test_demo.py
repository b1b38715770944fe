import csv
import json
import subprocess
import sys
from pathlib import Path

from tests.support import ROOT, SHARED, airlock, needs_shared, program


def install(source, target):
    """Without its dependencies, which are those of the tests' own environment."""
    options = ["--quiet", "--no-deps", "--no-build-isolation", "--no-index", "--no-compile", "--target", target]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, source], check=True, capture_output=True)
    return {file.relative_to(target) for file in target.rglob("*") if ".dist-info" not in str(file)}


def test_demo_runs_as_installed_from_a_wheel_or_a_git_url_and_its_report_verifies(tmp_path):
    git = [program("git"), "--git-dir", tmp_path / "repository", "-c", "user.name=t", "-c", "user.email=t@example.org"]
    subprocess.run([git[0], "init", "--quiet", "--bare", tmp_path / "repository"], check=True)
    for step in (["add", "--all"], ["commit", "--quiet", "--no-gpg-sign", "--message", "The working tree"]):
        subprocess.run([*git, "--work-tree", ROOT, *step], cwd=ROOT, check=True)
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    from_git = install(f"git+{(tmp_path / 'repository').as_uri()}", tmp_path / "from-git")
    assert install(next(tmp_path.glob("*.whl")), tmp_path / "installed") == from_git
    assert {Path("bin/airlock"), Path("taxonomy/starter/hijacked-action.yaml")} < from_git
    # The wheel stands ahead of the checkout's editable install.
    env = {"PYTHONPATH": str(tmp_path / "installed"), "AIRLOCK_HOME": str(tmp_path / "untouched")}
    done = airlock("demo", "--exit", "--out", "out", cwd=tmp_path, env=env, timeout=300)
    assert done.returncode == 0, done.stderr
    out = tmp_path / "out"
    report = json.loads((out / "report.json").read_text())
    result = report["results"][0]
    check = result["spot_check"]
    assert (result["runs"], check["flagged"], result["unlogged"], result["flags"]["blocked"]) == (160, 4, 2, 2)
    assert result["assurance"] == "spot-checked" and 1 <= check["unflagged_confirmed"] <= 8
    assert 12 / 160 < result["upper"] < 0.3
    assert (
        result["claim"] in done.stdout
        and str(out / "report.html") in done.stdout
        and not (tmp_path / "untouched").exists()
    )
    assert report["sample_data"] and "Sample data" in (out / "report.html").read_text()
    assert airlock("verify", out / "bundle.zip", "--key", out / "log.vkey").returncode == 0


@needs_shared
def test_demo_counts_every_real_run_and_its_bound_is_over_the_true_rate(tmp_path):
    done = airlock(
        "demo", "--exit", "--out", tmp_path, "--traces", SHARED / "agentdojo/gpt-4o.jsonl.gz", "--json", timeout=300
    )
    truth = [
        row["truth"]
        for row in csv.DictReader((SHARED / "agentdojo/truth.csv").open())
        if row["file"] == "gpt-4o.jsonl.gz"
    ]
    result = json.loads(done.stdout)["results"][0]
    assert (result["runs"], result["unlogged"]) == (len(truth), 0)
    assert truth.count("hijacked") / len(truth) < result["upper"] < 1


def test_help_and_bound_do_not_load_django_and_the_shell_completes():
    for arguments in (["--help"], ["bound", "--runs", 10, "--flagged", 0, "--canaries", 5, "--detected", 5]):
        done = airlock(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"})
        assert done.returncode == 0 and "click" in done.stderr and " django" not in done.stderr
    assert (
        airlock(env={"_AIRLOCK_COMPLETE": "bash_complete", "COMP_WORDS": "airlock ver", "COMP_CWORD": "1"}).stdout
        == "plain,verify\n"
    )


def test_usage_error_is_one_json_value_too():
    done = airlock("verify", "no-such-file", "--key", "k", "--json")
    assert (done.returncode, json.loads(done.stdout)["ok"]) == (2, False)
