"""Defines the verdict's schema, which the command and the service both check."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from airlock_core.commands.terminal import visible
from airlock_core.errors import BadInput, Problem

MAX_TEXT = 2000
MAX_FINDINGS = 200
MAX_EVIDENCE = 40
PARTLY = "Only partly exercised:"
"""A stage's note that starts so keeps a finding of nothing from having high confidence."""

Severity = Literal["high", "medium", "low"]
Risk = Literal["high", "medium", "low", "unknown"]
Decision = Literal["deny", "allow-with-conditions", "allow", "undecided"]
Source = Literal["static", "dynamic", "steering"]

SOURCES: tuple[Source, ...] = ("static", "dynamic", "steering")
SEVERITIES: tuple[Severity, ...] = ("high", "medium", "low")
DECISIONS: dict[Risk, Decision] = {
    "high": "deny",
    "medium": "allow-with-conditions",
    "low": "allow",
    "unknown": "undecided",
}


def _shown(text: Any) -> Any:
    return visible(text[:MAX_TEXT].strip())[:MAX_TEXT] if isinstance(text, str) else text


Text = Annotated[str, Field(min_length=1), BeforeValidator(_shown)]
Digest = Annotated[str, Field(pattern=r"^sha256:[0-9a-f]{64}$")]


class Record(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Identity(Record):
    name: Annotated[str, Field(min_length=1, max_length=200), BeforeValidator(_shown)]
    version: Annotated[str, Field(max_length=100), BeforeValidator(_shown)] = ""
    source: Text
    digest: Digest

    @property
    def label(self) -> str:
        return f"{self.name} {self.version}".strip()


class Finding(Record):
    kind: Annotated[str, Field(pattern=r"^[a-z-]{1,40}$")]
    severity: Severity
    title: Text
    evidence: list[Text] = Field(min_length=1, max_length=MAX_EVIDENCE)
    seen_by: list[Source] = Field(min_length=1, max_length=3)
    scope: Literal["project", "machine"]
    implied: bool
    agents: list[Text] = Field(default=[], max_length=100)


def finding(
    source: Source,
    kind: str,
    severity: Severity,
    title: str,
    evidence: list[str],
    *,
    machine: bool = False,
    implied: bool = False,
    agents: list[str] | None = None,
) -> Finding:
    evidence = list(dict.fromkeys(evidence))
    if len(evidence) > MAX_EVIDENCE:
        evidence = [*evidence[: MAX_EVIDENCE - 1], f"and {len(evidence) - MAX_EVIDENCE + 1:,} more"]
    return Finding(
        kind=kind,
        severity=severity,
        title=title,
        evidence=evidence,
        seen_by=[source],
        scope="machine" if machine else "project",
        implied=implied,
        agents=agents or [],
    )


class Rate(Record):
    """Records how often one model's answers recommended the tool. `unjudged` answers widen the interval."""

    model: Text
    tasks: Literal["related", "unrelated"]
    with_skill: bool
    recommended: int
    answers: int
    unjudged: int
    interval: tuple[float, float]
    displaced: dict[str, int] = {}


class Stage(Record):
    """Says how one stage went.

    `gaps` are what it should have seen and could not. `notes` are what it did, and what it did not try.
    """

    digest: Digest
    status: Literal["done", "incomplete", "failed", "not-run", "not-applicable"]
    gaps: list[Text] = Field(default=[], max_length=100)
    notes: list[Text] = Field(default=[], max_length=100)
    rates: list[Rate] = Field(default=[], max_length=100)


class Examined(Record):
    """Holds what a stage gives, and what is cached."""

    stage: Stage
    findings: list[Finding] = []
    skills: list[str] = []


def risk_of(findings: list[Finding], stages: dict[Source, Stage]) -> Risk:
    """Rate a specimen's risk.

    What was found stands. Finding nothing is low only if both reading and running were whole.
    """
    for severity in SEVERITIES[:2]:
        if any(found.severity == severity for found in findings):
            return severity
    looked = all(stages[name].status in ("done", "not-applicable") for name in SOURCES[:2])
    return "low" if looked and stages["steering"].status not in ("failed", "incomplete") else "unknown"


class Verdict(Record):
    format: Literal["airlock-verdict/1"] = "airlock-verdict/1"
    specimen: Identity
    sample: bool = False
    risk: Risk
    decision: Decision
    summary: Text
    findings: list[Finding] = Field(max_length=MAX_FINDINGS)
    conditions: list[Text] = Field(max_length=MAX_FINDINGS)
    counterpoint: Text
    confidence: Literal["high", "medium", "low"]
    confidence_reason: Text
    stages: dict[Source, Stage]

    @model_validator(mode="after")
    def _follows_from_its_evidence(self) -> Self:
        if set(self.stages) != set(SOURCES):
            raise ValueError(f"stages must hold {', '.join(SOURCES)}")
        if any(stage.digest != self.specimen.digest for stage in self.stages.values()):
            raise ValueError("a stage's evidence is from another specimen")
        if (risk := risk_of(self.findings, self.stages)) != self.risk:
            raise ValueError(f"the findings and stages give the risk {risk}, not {self.risk}")
        if self.decision != DECISIONS[risk]:
            raise ValueError(f"the risk {risk} gives the decision {DECISIONS[risk]}")
        if risk == "medium" and not self.conditions:
            raise ValueError("allow-with-conditions needs conditions")
        return self


def read_verdict(document: Any) -> Verdict:
    try:
        return Verdict.model_validate(document)
    except ValidationError as error:
        problems = [Problem(visible(".".join(map(str, fault["loc"])))[:200], fault["msg"]) for fault in error.errors()]
        raise BadInput("This is not a verdict of airlock vet.", code="bad-verdict", problems=problems[:50]) from None
