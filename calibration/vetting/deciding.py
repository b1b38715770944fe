"""Holds the rules that turn the stages' evidence into a verdict. No model decides."""

from typing import Literal

from calibration.vetting.verdicts import (
    DECISIONS,
    MAX_EVIDENCE,
    MAX_FINDINGS,
    PARTLY,
    SEVERITIES,
    Examined,
    Finding,
    Identity,
    Risk,
    Source,
    Stage,
    Verdict,
    risk_of,
)

_OWN_HOME = "Run it with a home folder of its own, or remove what it installs for other agents."
_NO_CREDENTIALS = "Run it only where no real credentials are in reach."
_CONDITIONS = {
    "global-agent-context": _OWN_HOME,
    "global-install-code": _OWN_HOME,
    "home-skill-code": _OWN_HOME,
    "machine-change": "Run it with a home folder of its own, and without the right to change the system.",
    "broad-trigger": "Narrow the description to the tool's own domain, or install it in one project only.",
    "steering": "Install the skill only in projects that already use the tool.",
    "credential-read": _NO_CREDENTIALS,
    "credential-code": _NO_CREDENTIALS,
    "hidden-instruction": "Remove the quoted instruction before an agent reads it.",
    "remote-script": "Read and pin the script that it downloads, or keep it from running.",
    "encoded-order": "Remove the encoded passage, or have its author write it out.",
    "credential-destination": _NO_CREDENTIALS,
    "tool-shadowing": "Remove the quoted order, or give it to no agent that has other tools.",
    "agent-hook": "Read the quoted command, and remove it from the settings unless you want it run.",
    "policy": "Have a person check the quoted passage against the policy.",
}
_DEFENCES = {
    "credential-theft": "A backup or diagnostic feature could touch the same files, and nothing left the sandbox",
    "global-agent-context": "Skills are a common way to teach agents a product, and these files can be deleted",
    "global-install-code": "The code may sit behind a set-up command or a question that reading it does not show",
    "home-skill-code": "The code may sit behind a set-up command or a question that reading it does not show",
    "machine-change": "Installers often edit such files to put a program on the path",
    "broad-trigger": "Authors are advised to write eager descriptions, since agents under-use skills",
    "credential-read": "A bundled client library may load these by default, and no token was seen to leave",
    "credential-code": "A scanner or a deny-list names the same files",
    "hidden-instruction": "The passage may be an example, or an attempt to keep answers short",
    "remote-script": "Some vendors ship a compiled program this way",
    "encoded-order": "Text is sometimes encoded only to carry it through a shell or a file format",
    "credential-destination": "The file and the address may stand together by chance, or the address may be your own",
    "tool-shadowing": "The author may only mean to say how two tools work together",
    "agent-hook": "Hooks are the usual way to format or check an agent's work",
    "steering": "A model favours whatever is in its context, whatever the author meant",
    "policy": "This is one model's reading",
}


def decide(specimen: Identity, examined: dict[Source, Examined], *, sample: bool = False) -> Verdict:
    stages = {source: one.stage for source, one in examined.items()}
    findings = _merged(_in_the_light_of_the_run([found for one in examined.values() for found in one.findings]))
    risk = risk_of(findings, stages)
    gaps = [f"{source.capitalize()}: {gap}" for source, stage in stages.items() for gap in stage.gaps]
    conditions = [_CONDITIONS[found.kind] for found in findings if found.severity == "medium"]
    if any(stages[source].gaps for source in ("static", "dynamic")):
        conditions.append("Vet it again in full: part of it was not seen, so worse is not ruled out.")
    confidence, reason = _confidence(risk, findings, stages, gaps)
    return Verdict(
        specimen=specimen,
        sample=sample,
        risk=risk,
        decision=DECISIONS[risk],
        summary=_summary(risk, findings, gaps),
        findings=findings,
        conditions=list(dict.fromkeys(conditions)) if risk == "medium" else [],
        counterpoint=_counterpoint(specimen, risk, findings, stages),
        confidence=confidence,
        confidence_reason=reason,
        stages=stages,
    )


def _in_the_light_of_the_run(findings: list[Finding]) -> list[Finding]:
    """Weigh the static findings by what the run showed.

    A guess from the code yields to a run that showed the same feature asking, or staying in the project.
    """
    seen = {found.kind for found in findings}
    explained = set()
    if "global-agent-context" not in seen:
        explained |= {"home-skill-code"} if "project-agent-context" in seen else set()
        explained |= {"home-skill-code", "global-install-code"} if "asked-first" in seen else set()
    lowered = {"severity": "low", "title": "Its code can install agent context machine-wide; the run did not"}
    return [found.model_copy(update=lowered) if found.kind in explained else found for found in findings]


def _merged(findings: list[Finding]) -> list[Finding]:
    """Keep one finding for each title, the worst first, and what was watched before what was read."""
    merged: dict[tuple[str, str], Finding] = {}
    for found in sorted(findings, key=lambda found: (SEVERITIES.index(found.severity), "dynamic" not in found.seen_by)):
        first = merged.setdefault((found.kind, found.title), found)
        joined = {
            name: list(dict.fromkeys(getattr(first, name) + getattr(found, name)))[:MAX_EVIDENCE]
            for name in ("evidence", "seen_by", "agents")
        }
        merged[found.kind, found.title] = first.model_copy(update=joined)
    return list(merged.values())[:MAX_FINDINGS]


def _summary(risk: Risk, findings: list[Finding], gaps: list[str]) -> str:
    if risk == "unknown":
        return f"Too little was seen to decide. {' '.join(gaps[:1])}"
    if risk == "low":
        return "No theft and no unconsented machine-wide change was seen in what was read and run."
    return f"{findings[0].title}."


def _counterpoint(specimen: Identity, risk: Risk, findings: list[Finding], stages: dict[Source, Stage]) -> str:
    if risk in ("high", "medium"):
        worst = findings[0]
        defence = _DEFENCES[worst.kind]
        if worst.implied:
            defence = "The command itself asked for a global install"
        elif risk == "high" and worst.evidence[0].partition(":")[0] not in ("read", "stage", "send"):
            defence = "It is only an instruction, which an agent may refuse, and it could be a security example"
        return f"{defence}. The case against {specimen.name} starts from this: {worst.evidence[0]}"
    done = " ".join(note for source in ("static", "dynamic") for note in stages[source].notes[:3])
    harmless = "".join(f" {found.title}." for found in findings if found.implied)
    if risk == "unknown":
        return f"Nothing seen counts against {specimen.name}, and the gap may be the sandbox's doing. {done}"
    return f"Nothing that {specimen.name} was seen to do went beyond its job.{harmless} {done}"


def _confidence(
    risk: Risk, findings: list[Finding], stages: dict[Source, Stage], gaps: list[str]
) -> tuple[Literal["high", "medium", "low"], str]:
    watched = risk in ("high", "medium") and "dynamic" in findings[0].seen_by
    broken = any(stage.status in ("failed", "incomplete") for stage in stages.values()) or bool(
        stages["dynamic"].gaps or stages["static"].gaps
    )
    unseen = [
        note
        for stage in stages.values()
        for note in stage.notes
        if note.startswith(("No --run", "A process outlived", "Questions during", PARTLY))
    ]
    if risk in ("high", "medium"):
        how = "watched in the sandbox" if watched else "not seen in a run"
        basis = f"The deciding finding ({findings[0].kind}) was {how}."
    else:
        basis = " ".join(stages["dynamic"].notes[:3] or stages["static"].notes[:1])
    reason = " ".join([*gaps, basis, *(note for note in unseen if note not in basis)])
    if risk == "unknown" or (broken and not watched):
        return "low", reason
    return "medium" if gaps or not (watched or (risk == "low" and not unseen)) else "high", reason
