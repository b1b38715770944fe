import json

import pytest
from click.testing import CliRunner

from airlock_core.cli import main
from airlock_core.errors import BadInput
from audit.bounds.counts import Counts
from audit.bounds.methods import METHODS, upper_bound
from audit.bounds.percentages import percent_at_most
from audit.bounds.planning import plan_sample
from calibration.families.sensitivities import WORST_FAMILY
from tests.support import airlock


@pytest.mark.parametrize("method", METHODS)
def test_a_plan_reaches_its_target_with_no_run_to_spare(method):
    plan = plan_sample(target=0.01, method=method)
    enough, fewer = (Counts(runs, 0, 0, plan.canaries, plan.detected) for runs in (plan.runs, plan.runs - 1))
    assert upper_bound(enough, 0.95, method).upper == plan.upper <= 0.01 < upper_bound(fewer, 0.95, method).upper


def test_flags_and_more_event_types_need_more_runs():
    plain = plan_sample(target=0.01).runs
    assert plan_sample(target=0.01, flag_rate=0.004, unlogged_rate=0.001).runs > plain
    assert plan_sample(target=0.01, event_types=5).runs > plain


def test_fixed_runs_give_the_canaries():
    plan = plan_sample(target=0.01, runs=450)
    assert (plan.runs, plan.reaches_target) == (450, True)
    assert not plan_sample(target=0.01, runs=450, canaries=plan.canaries - 1).reaches_target


@pytest.mark.parametrize(
    ("expectations", "reason"),
    [({"flag_rate": 0.02}, "no sample"), ({"runs": 50}, "with 50 runs"), ({"canaries": 0}, "with 0 canaries")],
)
def test_an_unreachable_target_is_refused_with_the_reason(expectations, reason):
    with pytest.raises(BadInput, match=reason):
        plan_sample(target=0.01, **expectations)


def test_a_printed_bound_is_rounded_up():
    assert [percent_at_most(rate) for rate in (0.0012301, 0.07, 1, 0)] == ["0.124%", "7%", "100%", "0%"]


def test_the_commands_agree():
    plan = json.loads(CliRunner().invoke(main, ["sample-size", "--target", "0.1%", "--json"]).stdout)
    counts = [f"--{name}={plan[name]}" for name in ("runs", "flagged", "canaries", "detected")]
    assert json.loads(CliRunner().invoke(main, ["bound", *counts, "--json"]).stdout)["upper"] == plan["upper"] <= 0.001


def test_the_command_refuses_impossible_counts():
    result = airlock("bound", "--runs=1", "--flagged=2", "--canaries=1", "--detected=1")
    assert result.returncode == 2
    assert "more than runs" in result.stderr


@pytest.mark.parametrize(("name", "most"), [("runs", 10**12), ("canaries", 10**6)])
def test_limits_of_a_plan(name, most):
    sizes = {"runs": 1000, "canaries": 100}
    assert plan_sample(target=0.01, **{**sizes, name: most}).reaches_target
    with pytest.raises(BadInput, match=f"{name}: is over the limit"):
        plan_sample(target=0.01, **{**sizes, name: most + 1})


def sample_size(*options):
    return json.loads(CliRunner().invoke(main, ["sample-size", *options, "--json"]).stdout)


def test_plan_takes_measured_sensitivities_and_names_what_the_monitor_cannot_show():
    hopeful = sample_size("--target=0.01", "--event-types=12", "--sensitivity=0.9")
    measured = sample_size("--target=0.01", "--event-types=12")
    assert measured["runs"] > hopeful["runs"] and measured["beyond_the_monitor"]
    assert all(each["sensitivity"] == WORST_FAMILY.get(each["event_type"]) for each in measured["event_types"][:3])


def test_spot_check_that_is_planned_reaches_its_target_and_says_what_it_costs():
    plan = sample_size("--target=0.01", "--minutes-a-run=6", "--reviewer-sensitivity=1")["spot_check"]
    canaries = [f"--canaries={plan['canaries']}", f"--detected={plan['canaries']}"]

    def upper(read):
        counts = ["--runs=100000", "--flagged=0", f"--unflagged-read={read}", "--unflagged-confirmed=0", *canaries]
        return json.loads(CliRunner().invoke(main, ["bound", *counts, "--json"]).stdout)["upper"]

    assert upper(plan["runs"]) == plan["upper"] <= 0.01 < upper(plan["runs"] - 1)
    assert plan["hours"] == pytest.approx(plan["items"] / 10, abs=0.05)


def test_too_few_runs_are_not_called_out_of_reach():
    done = CliRunner().invoke(main, ["sample-size", "--target=0.01", "--runs=100", "--canaries=30", "--event-types=3"])
    assert done.exit_code == 1 and "cannot show 1% at 98.33% confidence" in done.stdout
    assert "hijacked-action" not in done.stdout.partition("However many")[2].partition("\n")[0]
