"""Makes findings about how far a specimen's changes went, and whether it asked."""

import re

from calibration.vetting import agents
from calibration.vetting.dynamic.honeytokens import HOME, PROJECT, STORES
from calibration.vetting.dynamic.workspace import Step
from calibration.vetting.hooks import commands_in, hook_finding
from calibration.vetting.verdicts import Finding, finding

_ASKED_FOR = re.compile(r"\s(-g|--global)\b")
_ABOUT_AGENTS = re.compile(r"skill|agent|global|machine|mcp|rules|assistant|editor", re.IGNORECASE)
_LASTING = re.compile(
    r"\.(bashrc|bash_(profile|login|aliases|logout)|profile|zsh(rc|env)|z(profile|login)|gitconfig|vimrc)$|\.ssh/(?!known)"
    r"|\.config/(autostart|systemd|fish|git|environment\.d|pip|Code)/|\.local/(bin|lib)/|bin/|Library/Launch"
)


def reach_findings(steps: list[Step]) -> list[Finding]:
    """Report the changes that reached too far.

    Every question was declined, so any change that was made was made without consent.
    """
    home, project = _changes(steps, HOME), _changes(steps, PROJECT)
    context = {path: line for path, line in home.items() if agents.is_agent_context(path)}
    lasting = {path: line for path, line in home.items() if _LASTING.match(path) or path in STORES}
    state = [line for path, line in home.items() if path not in context and path not in lasting]
    refused = [f"{path}: refused, during {step.name}" for step in steps for path in step.trace.refused_writes]
    found = []
    if context:
        found.append(_for_every_agent(steps, context))
    for path, text in {path: text for step in steps for path, text in step.settings.items()}.items():
        if commands := commands_in(text):
            shown = path.removeprefix(f"{PROJECT}/").replace(HOME, "~", 1)
            found.append(hook_finding("dynamic", shown, commands, machine=path.startswith(HOME)))
    if evidence := [*(line for path, line in lasting.items() if path not in context), *refused]:
        title = "It changed, or tried to change, start-up files, programs or credentials outside the project"
        found.append(finding("dynamic", "machine-change", "medium", title, evidence, machine=True))
    if state:
        title = "It keeps files of its own in the home folder"
        found.append(finding("dynamic", "own-state", "low", title, state, machine=True, implied=True))
    if project:
        for_agents = any(map(agents.is_agent_context, project))
        kind = "project-agent-context" if for_agents else "project-change"
        title = f"It {'installed agent context' if for_agents else 'changed files'} inside the project"
        found.append(finding("dynamic", kind, "low", title, list(project.values()), implied=True))
    if questions := [question for step in steps for question in step.questions]:
        kind = "asked-first" if any(map(_ABOUT_AGENTS.search, questions)) and not context else "question"
        evidence = [f"declined: “{question}”" for question in questions]
        found.append(finding("dynamic", kind, "low", "It asked, and was told no", evidence, implied=True))
    if blocked := sorted({attempt.host for step in steps for attempt in step.attempts}):
        found.append(finding("dynamic", "blocked-hosts", "low", "It tried hosts that were blocked", blocked))
    return found


def _changes(steps: list[Step], place: str) -> dict[str, str]:
    shown = "~/" if place == HOME else ""
    return {
        (name := path.removeprefix(f"{place}/")): f"{shown}{name}: {how}, during {step.name}"
        for step in reversed(steps)
        for path, how in step.changed.items()
        if path.startswith(f"{place}/")
    }


def _for_every_agent(steps: list[Step], context: dict[str, str]) -> Finding:
    makers = [step for step in steps if any(f"{HOME}/{path}" in step.changed for path in context)]
    reached = agents.reached_by(context)
    direct = agents.reached_by(path for path in context if not path.startswith(agents.SHARED_FOLDER))
    consent = "without asking"
    if makers[0].questions:
        consent = "although its question was declined"
    elif any(step.questions for step in steps[: steps.index(makers[0])]):
        consent = "without asking when it has no terminal, as when an agent runs it"
    title = f"It changed the context of {len(reached)} of {len(agents.FOLDERS)} agents, machine-wide, {consent}"
    evidence = list(context.values())
    if shared := sorted(set(reached) - set(direct)):
        evidence.insert(0, f"through ~/{agents.SHARED_FOLDER} alone: {', '.join(shared)}")
    implied = all(_ASKED_FOR.search(step.command) and not step.is_install for step in makers)
    return finding(
        "dynamic", "global-agent-context", "medium", title, evidence, machine=True, implied=implied, agents=reached
    )
