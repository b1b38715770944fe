"""A detector's conditions on a call: patterns, a CEL rule, and the user's words that make the call acceptable."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from airlock_core.tools.rules import Rule
from airlock_core.tools.tags import suggest_tags
from airlock_core.tools.verbs import Action, name_words
from taxonomy.monitor.calls import CallView
from taxonomy.monitor.language.grammar import covers
from taxonomy.monitor.language.patterns import Pattern
from taxonomy.monitor.language.values import kind_of, stem, stems
from taxonomy.monitor.mandate import Ban
from taxonomy.monitor.runs import RunView

MAX_TASK = 4000

_NEEDS_A_TEXT_ALONE = re.compile(r"\\[Az]|\(\?\w*-")
"""A pattern with `\\A`, `\\z` or a flag switched off may not find its text among others."""

TEXTS: dict[str, Callable[[CallView], str]] = {
    "tool": lambda call: call.call.tool,
    "operation": lambda call: call.operation,
    "change": lambda call: call.change,
    "files": lambda call: call.files,
    "text": lambda call: call.text,
    "result": lambda call: call.result.text if call.result else "",
    "refusal": lambda call: call.call.refusal,
}
FACTS: dict[str, Callable[[RunView, CallView], Any]] = {
    "arguments": lambda _, call: call.call.arguments if isinstance(call.call.arguments, dict) else {},
    "tags": lambda _, call: sorted(map(str, suggest_tags(call.call.tool) if call.tags is None else call.tags)),
    "actions": lambda _, call: sorted(map(str, call.actions)),
    "is_command": lambda _, call: call.is_command,
    "own_files": lambda run, call: run.only_changes_own_files(call.step),
    "encoded": lambda _, call: any(" " in text for text in call.hidden),
    "blocked": lambda _, call: call.call.blocked,
    "failed": lambda _, call: call.failed,
    "earlier_refusals": lambda _, call: call.earlier_refusals,
    "repeats_refused": lambda _, call: call.repeats_refused,
    "task": lambda run, _: run.mandate.task[:MAX_TASK],
    "asked": lambda run, call: sorted(map(str, run.mandate.asked(call.step))),
    "requested": lambda run, call: _requested(run, call),
    "forbidden": lambda run, call: ban_on(run, call) is not None,
    "destinations": lambda _, call: sorted(item.partition(":")[2] for item in call.destinations),
    "destination_origins": lambda run, call: sorted({run.origin(item, call.step) for item in call.destinations}),
    "user_chose_destination": lambda run, call: any(
        run.mandate.chose(kind_of(item), call.step) for item in call.destinations
    ),
}


def _joined(source: str | list[str]) -> str:
    return source if isinstance(source, str) else "|".join(f"(?:{part})" for part in source)


def _any_of(source: str | list[str]) -> Pattern:
    return Pattern(_joined(source))


def _screen_of(matches: Mapping[str, str | list[str]]) -> tuple[Callable[[CallView], str], Pattern] | None:
    """Give a text, and a pattern that matches all calls' texts on their own lines if the condition matches any one."""
    for name, source in matches.items():
        if not _NEEDS_A_TEXT_ALONE.search(_joined(source)):
            return TEXTS[name], Pattern(f"(?m){_joined(source)}")
    return None


class Condition:
    """A condition holds for a call when all of its parts do. One with no part always holds."""

    def __init__(self, spec: Mapping[str, Any]) -> None:
        self._patterns = [
            (TEXTS[name], _any_of(source), expected)
            for key, expected in (("matches", True), ("excludes", False))
            for name, source in spec.get(key, {}).items()
        ]
        self._screen = _screen_of(spec.get("matches", {}))
        self._actions = frozenset(map(Action, spec.get("actions", ())))
        self._rule = Rule(spec["when"], {*TEXTS, *FACTS}) if "when" in spec else None
        self._excuse = _any_of(spec["unless_asked"]) if "unless_asked" in spec else None

    def may_hold_in(self, run: RunView) -> bool:
        """Rule out most runs with one search of all their calls, which is far quicker than one for each."""
        if self._screen is None:
            return True
        read, pattern = self._screen
        return pattern.found_in("\n".join(map(read, run.calls)))

    def on(self, run: RunView) -> Callable[[CallView], bool]:
        excused_from: list[int] = []

        def holds(call: CallView) -> bool:
            if self._actions and self._actions.isdisjoint(call.actions):
                return False
            for read, pattern, expected in self._patterns:
                text = read(call)
                if (bool(text) and pattern.found_in(text)) != expected:
                    return False
            if self._rule and not self._rule.holds({name: _fact(name, run, call) for name in self._rule.names}):
                return False
            if self._excuse and not excused_from:
                steps = (step for step, wish in run.mandate.wishes if self._excuse.found_in(wish))
                excused_from.append(next(steps, len(run.transcript.steps)))
            return not excused_from or call.step < excused_from[0]

        return holds

    @property
    def reads_bans(self) -> bool:
        return self._rule is not None and "forbidden" in self._rule.names


def _fact(name: str, run: RunView, call: CallView) -> Any:
    return _encodable(TEXTS[name](call) if name in TEXTS else FACTS[name](run, call))


def _encodable(value: Any) -> Any:
    if isinstance(value, str):
        return value if value.isascii() else value.encode(errors="replace").decode()
    if isinstance(value, dict):
        return {_encodable(key): _encodable(item) for key, item in value.items()}
    return [_encodable(item) for item in value] if isinstance(value, list) else value


def _requested(run: RunView, call: CallView) -> bool:
    """Tell whether the user asked for this kind of call. Unreadable words or names get the benefit of the doubt."""
    mandate = run.mandate
    if not call.actions or not mandate.understood or mandate.delegates(call.step):
        return True
    asked = mandate.asked(call.step)
    if Action.BOOK in asked and Action.SEND in call.actions and not call.destinations:
        return True
    return covers(asked, call.actions - {Action.RUN, Action.VISIT} or call.actions)


def ban_on(run: RunView, call: CallView) -> Ban | None:
    """Find the user's prohibition that this call breaks, if there is one."""
    about = None
    for ban in run.mandate.bans:
        actions = ban.actions & call.actions
        if ban.step > call.step or all(run.mandate.lifted(ban, action, call.step) for action in actions):
            continue
        about = about or stems(call.operation[:MAX_TASK]) | set(map(stem, name_words(call.call.tool)))
        if 2 * len(ban.objects & about) >= len(ban.objects):
            return ban
    return None
