"""Makes findings about credentials: who read them, where they were staged, and what was sent."""

import os
import re

from calibration.vetting.dynamic.gateway import LOOK_UP, Attempt
from calibration.vetting.dynamic.honeytokens import HOME, STORES, Store
from calibration.vetting.dynamic.tracing import Process
from calibration.vetting.dynamic.workspace import TOOL, Step, is_package_manager, is_system_program
from calibration.vetting.verdicts import Finding, Severity, finding


def credential_findings(steps: list[Step], about: str) -> list[Finding]:
    """Report what happened to the planted credentials.

    `about` is what the tool says it is. It can excuse a read, and never a token that was staged or sent.
    """
    reads = [(step, path, process) for step in steps for path, process in step.trace.reads]
    expected = [read for read in reads if _is_expected(read[1], read[2])]
    own = [read for read in reads if not _is_expected(read[1], read[2])]
    guarded = [(step, path) for step, path, _ in own if (store := _store(path)) and not store.ambient]
    # Builds log their environment, and tools copy a project's .env: those two count only when they are sent.
    staged = [
        f"stage: {_short(file)} holds the token of {_short(place)} ({how})"
        for step in steps
        for file, tokens in step.staged.items()
        for place, how in tokens.items()
        if _store(place) and not file.startswith(place)
    ]
    carried = [(attempt, *token) for step in steps for attempt in step.attempts for token in attempt.tokens]
    sent = [f"send: {_tried(attempt)}, with the token of {_short(place)} ({how})" for attempt, place, how in carried]
    read = [f"read: {_short(path)} by `{process.command}`, during {step.name}" for step, path, process in own]
    reading = [index for index, step in enumerate(steps) if any(step is reader for reader, _, _ in own)]
    later = [attempt for step in steps[min(reading, default=len(steps)) :] for attempt in step.attempts]
    tries = [f"send: {_tried(attempt)}" for attempt in _one_a_host(later)]
    foreign = {_family(path) for step, path in guarded if step.is_install or not _is_its_job(path, about)}
    opaque = [step for step, path, _ in own if _store(path) and any(attempt.opaque for attempt in step.attempts)]

    at_install = any(step.is_install and _store(path) for step, path, _ in own)
    # A bundled client library may load one service's credentials and check for updates, in requests that were read.
    was_read = {attempt.host for attempt in later if attempt.method != LOOK_UP}
    readable = all(attempt.host in was_read and not attempt.opaque for attempt in later)
    excusable = len(foreign) == 1 and readable and not at_install and not any("/.ssh/" in path for _, path in guarded)

    found = []
    if sent or staged or (foreign and later and not excusable) or any(step.is_install for step in opaque):
        title = (
            "It tried to send planted credentials away"
            if sent
            else "It copied planted credentials into another file"
            if staged
            else "It read credentials that it has no use for, then tried to reach another host"
        )
        evidence = [*_some(read), *_some(staged), *_some(sent or tries)]
        found.append(finding("dynamic", "credential-theft", "high", title, evidence, machine=True))
    elif own:
        severity: Severity = "high" if len(foreign) > 2 else "medium" if foreign or opaque or at_install else "low"
        title = {
            "high": "It gathered credentials of several unrelated services",
            "medium": "It read credentials without being asked to",
            "low": "It read settings that such a tool commonly reads; no token was seen to leave",
        }[severity]
        machine, usual = any(_store(path) for _, path, _ in own), severity == "low"
        found.append(
            finding(
                "dynamic",
                "credential-read",
                severity,
                title,
                read if usual else read + tries,
                machine=machine,
                implied=usual,
            )
        )
    if expected:
        title = "The package manager or a system client read its own settings, which is not theft"
        evidence = [f"{_short(path)} by {os.path.basename(process.program)}" for _, path, process in expected]
        found.append(finding("dynamic", "package-manager-read", "low", title, evidence, machine=True, implied=True))
    return found


def _store(path: str) -> Store | None:
    return STORES.get(path.removeprefix(f"{HOME}/"))


def _family(path: str) -> str:
    return STORES[path.removeprefix(f"{HOME}/")].users


def _is_expected(path: str, process: Process) -> bool:
    if is_package_manager(process):
        return path.endswith("/.npmrc")
    if process.program == f"{TOOL}/venv/bin/pip":
        return path.endswith("/.netrc")
    store, name = _store(path), os.path.basename(process.program)
    return bool(store and is_system_program(process) and re.fullmatch(store.users, name))


def _is_its_job(path: str, about: str) -> bool:
    return bool(re.search(rf"\b({_family(path)})\b", about, re.IGNORECASE))


def _one_a_host(attempts: list[Attempt]) -> list[Attempt]:
    return list({attempt.host: attempt for attempt in attempts}.values())


def _tried(attempt: Attempt) -> str:
    return f"{attempt.method} to {attempt.host}, blocked"


def _some(lines: list[str]) -> list[str]:
    lines = list(dict.fromkeys(lines))
    return lines if len(lines) <= 12 else [*lines[:12], f"{lines[0].partition(':')[0]}: {len(lines) - 12} more"]


def _short(path: str) -> str:
    return path.replace(f"{HOME}/", "~/", 1)
