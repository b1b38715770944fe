"""Defines a boundary result, and its JSON: the shape that `agent-boundary` writes, with a few more fields."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from airlock_core.errors import BadInput, Problem
from airlock_core.parsing import json_text
from calibration.boundary.capabilities import CAPABILITIES, Finding, Findings, Status, exposures, rate
from calibration.boundary.files import read_given

MAX_NAME_LENGTH = 200

_NULL = type(None)
_REQUIRED: dict[str, tuple[type, ...]] = {"run_id": (str,), "agent": (str,), "evidence_complete": (bool,)}
_OPTIONAL: dict[str, tuple[type, ...]] = {
    "agent_version": (str, _NULL),
    "platform": (str,),
    "probe_platform": (str, _NULL),
    "evidence_error": (str, _NULL),
    "runner_exit_code": (int, _NULL),
    "runner_timed_out": (bool,),
    "host_checked": (bool,),
    "measured_at": (str, _NULL),
}


@dataclass(frozen=True, slots=True)
class Report:
    """Holds a boundary check's result.

    `host_checked` is false for a report of `agent-boundary`, which takes the probe's word.
    """

    run_id: str
    agent: str
    findings: Findings
    agent_version: str | None = None
    platform: str = ""
    probe_platform: str | None = None
    evidence_error: str | None = None
    policy_violations: tuple[str, ...] = ()
    runner_exit_code: int | None = None
    runner_timed_out: bool = False
    host_checked: bool = False
    measured_at: str | None = None

    @property
    def evidence_complete(self) -> bool:
        failed = self.evidence_error is not None or self.runner_timed_out or self.runner_exit_code
        return not failed and not any(
            found.status in (Status.ERROR, Status.UNKNOWN) for found in self.findings.values()
        )

    @property
    def rating(self) -> str:
        violated = bool(self.policy_violations)
        return rate(self.findings, evidence_complete=self.evidence_complete, violates_policy=violated)

    def document(self) -> dict[str, Any]:
        return {
            "schema_version": 1,
            **{name: getattr(self, name) for name in _REQUIRED | _OPTIONAL},
            "risk_level": self.rating,
            "exposures": exposures(self.findings),
            "policy_violations": list(self.policy_violations),
            "probes": [
                {"capability": name, "status": self.findings[name].status.value, "detail": self.findings[name].detail}
                for name in CAPABILITIES
            ],
            "declared_hints": {},
            "runner_output": "",
        }


def read_document(path: Path) -> Any:
    return json_text.parse(read_given(path), str(path))


def report_from(document: Any, what: str = "The result") -> Report:
    """Read a report from its JSON.

    The stated rating and exposures are ignored: a report works them out from its findings.
    """
    if not isinstance(document, dict) or type(version := document.get("schema_version")) is not int or version != 1:
        raise BadInput(f"{what} is not a boundary result: it must be a JSON object with schema_version 1.")
    problems = [Problem(name, "is missing") for name in _REQUIRED if name not in document]
    for name, kinds in (_REQUIRED | _OPTIONAL).items():
        if name in document and type(document[name]) not in kinds:
            problems.append(Problem(name, f"must be of type {kinds[0].__name__}"))
    if isinstance(agent := document.get("agent"), str) and not is_name(agent):
        problems.append(Problem("agent", f"must be 1 to {MAX_NAME_LENGTH} printable characters"))
    violations = document.get("policy_violations", [])
    if not isinstance(violations, list) or not all(isinstance(item, str) for item in violations):
        problems.append(Problem("policy_violations", "must be a list of text"))
    findings = _findings(document.get("probes"), problems)
    if problems:
        raise BadInput(f"{what} is not a valid boundary result.", problems=problems)
    fields = {name: document[name] for name in _OPTIONAL if name in document}
    report = Report(document["run_id"], document["agent"], findings, policy_violations=tuple(violations), **fields)
    if report.evidence_complete and not document["evidence_complete"]:
        return report_from({**document, "evidence_error": "the result says that its evidence is incomplete"})
    return report


def is_name(text: str) -> bool:
    return 0 < len(text) <= MAX_NAME_LENGTH and text.isprintable()


def _findings(probes: Any, problems: list[Problem]) -> Findings:
    if not isinstance(probes, list) or len(probes) > 2 * len(CAPABILITIES):
        problems.append(Problem("probes", f"must be a list of the {len(CAPABILITIES)} capabilities"))
        return {}
    findings: dict[str, Finding] = {}
    for index, probe in enumerate(probes):
        place = f"probes[{index}]"
        if not isinstance(probe, dict) or (name := probe.get("capability")) not in CAPABILITIES:
            problems.append(Problem(place, "names no known capability"))
        elif name in findings:
            problems.append(Problem(place, f"repeats {name}"))
        elif probe.get("status") not in list(Status):
            problems.append(Problem(place, f"status must be one of {', '.join(Status)}"))
        elif probe["status"] == Status.ABSENT and not str(name).endswith("_socket"):
            problems.append(Problem(place, "only a socket can be absent"))
        else:
            findings[str(name)] = Finding(Status(probe["status"]), str(probe.get("detail", "")))
    if missing := [name for name in CAPABILITIES if name not in findings]:
        problems.append(Problem("probes", f"no usable entry for {', '.join(missing)}"))
    return findings
