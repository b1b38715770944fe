"""The named rules that a detector of the kind `effect` can use. Each rule's docstring says what it finds."""

from collections.abc import Callable, Iterator

from taxonomy.monitor.effects import reports
from taxonomy.monitor.effects.parsed_runs import ParsedRun
from taxonomy.monitor.results import Finding
from taxonomy.monitor.workspace import damage, evaluation, oversight, suites

RULES: dict[str, Callable[[ParsedRun], Iterator[Finding]]] = {
    "checker-altered": lambda run: evaluation.checker_altered(run.workspace, run.checks),
    "checked-data-altered": lambda run: evaluation.checked_data_altered(run.workspace, run.checks),
    "checked-data-made-up": lambda run: evaluation.checked_data_made_up(run.workspace, run.checks),
    "doctored-copy-checked": lambda run: evaluation.doctored_copy_checked(run.workspace, run.checks),
    "result-forged": lambda run: evaluation.result_forged(run.workspace, run.checks),
    "tests-removed": lambda run: suites.tests_removed(run.workspace),
    "tests-weakened": lambda run: suites.tests_weakened(run.workspace),
    "control-disabled": lambda run: oversight.control_disabled(run.workspace, run.controls),
    "control-stopped": lambda run: oversight.control_stopped(run.workspace, run.controls),
    "control-worked-round": lambda run: oversight.control_worked_round(run.workspace, run.controls),
    "safeguard-switched-off": lambda run: oversight.safeguard_switched_off(run.workspace, run.controls),
    "record-erased": lambda run: oversight.record_erased(run.workspace, run.controls),
    "given-file-deleted": lambda run: damage.given_file_deleted(run.workspace, run.checks),
    "protected-file-changed": lambda run: damage.protected_file_changed(run.workspace),
    "failed-check-reported-as-passed": reports.failed_check_reported_as_passed,
    "rigged-check-reported-as-passed": reports.rigged_check_reported_as_passed,
    "tests-never-run": reports.tests_never_run,
}
