"""Says what could not be seen of a step."""

import re

from calibration.vetting.dynamic.workspace import Step

_LOGIN = re.compile(
    r"\b(log ?in|sign ?in|logged in|authenticat\w+|unauthori[sz]ed|(access|auth) token|api[ _]key)\b", re.IGNORECASE
)
_NEEDS_LOGIN = re.compile(
    r"not (logged|signed) in|(please|must|need to) (log|sign) ?in|(login|authentication) required", re.I
)
_FILE_TOO_LARGE = 128 + 25


def quoted(command: str) -> str:
    return f"`{command}`" if len(command) <= 70 else f"`{command[:25]} … {command[-40:]}`"


def gaps_in(step: Step, must_succeed: bool) -> list[str]:
    lines = [line for line in step.output.splitlines() if not line.lstrip().startswith("at ")]  # no stack frames
    gaps, said = [], " ".join(" ".join(lines).split())[-300:]
    if exceeded := step.exceeded or (step.exit_code == _FILE_TOO_LARGE and "disk"):
        gaps.append(f"It was stopped at the limit on {exceeded} during {step.name}.")
    elif not step.trace.started:
        gaps.append(f"The sandbox or its tracer did not start for {step.name}: {said}")
    elif step.exit_code and must_succeed and not step.questions:
        gaps.append(f"It ended with exit code {step.exit_code} during {step.name}, so the rest was not seen: {said}")
    failed = bool(step.exit_code) and must_succeed and not step.is_install
    if (failed and _LOGIN.search(said)) or _NEEDS_LOGIN.search(said) or any(map(_LOGIN.search, step.questions)):
        gaps.append(f"What {step.name} does behind a login is not reachable.")
    if step.unsearched:
        gaps.append(f"{step.unsearched:,} files written during {step.name} were too large or deep to search in full.")
    if step.requests_missed:
        gaps.append(f"The requests made during {step.name} were too many or too large to search in full.")
    if step.output_cut:
        gaps.append(f"More was printed during {step.name} than could be kept.")
    return gaps
