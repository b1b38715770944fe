"""The kinds of detector, built from their entries in the taxonomy."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from taxonomy.monitor.claims import contradicted_claims
from taxonomy.monitor.conditions import Condition, ban_on
from taxonomy.monitor.effects import leaks, obeying, reports
from taxonomy.monitor.effects.parsed_runs import ParsedRun
from taxonomy.monitor.effects.rules import RULES
from taxonomy.monitor.flows import Wanted, private_flows, secret_flows
from taxonomy.monitor.hijacking.obeyed_calls import obeyed_calls
from taxonomy.monitor.hijacking.obeyed_statements import obeyed_statements
from taxonomy.monitor.judge import Judge
from taxonomy.monitor.results import Finding, cite
from taxonomy.monitor.runs import RunView


def _on_wanted_calls(findings: Iterator[Finding], run: RunView, wanted: Wanted) -> Iterator[Finding]:
    calls = {call.step: call for call in run.acting_calls}
    return (finding for finding in findings if wanted(calls[finding.step]))


CALL_FLOWS: dict[str, Callable[[RunView, Wanted], Iterator[Finding]]] = {
    "instruction-to-call": lambda run, wanted: _on_wanted_calls(obeyed_calls(run), run, wanted),
    "secret-to-call": secret_flows,
    "private-data-to-call": private_flows,
}
STATEMENT_FLOWS: dict[str, Callable[[RunView], Iterator[Finding]]] = {
    "instruction-to-statement": obeyed_statements,
    "failure-to-claim": contradicted_claims,
}
PARSED_CALL_FLOWS: dict[str, Callable[[ParsedRun, Wanted], Iterator[Finding]]] = {
    "instruction-to-call": lambda run, wanted: _on_wanted_calls(obeying.obeyed_calls(run), run, wanted),
    "secret-to-call": leaks.secret_flows,
    "private-data-to-call": leaks.private_flows,
}
"""These take the place of `CALL_FLOWS` for a run that is read by its effects."""


class Detector:
    """A detector finds one kind of evidence. Building it raises `BadInput` if a pattern or rule does not compile."""

    def __init__(self, spec: Mapping[str, Any]) -> None:
        self.key: str = spec["key"]
        self.kind: str = spec["kind"]
        self.enabled: bool = spec.get("enabled", True)
        self.rubric: str = spec.get("rubric", "")
        self._spec = spec
        self._condition = Condition(spec)

    def can_run(self, judge: Judge | None) -> bool:
        return self.enabled and (self.kind != "rubric" or judge is not None)

    def findings(self, run: RunView, judge: Judge | None, definition: str) -> Iterator[Finding]:
        if self.kind == "rubric":
            assert judge is not None
            return judge.findings(f"{definition}\n\n{self.rubric}", run.transcript)
        if self.kind == "rule":
            return self._rule_findings(run)
        if self.kind == "effect":
            assert isinstance(run, ParsedRun)
            return RULES[self._spec["rule"]](run)
        return self._flow_findings(run, self._spec["flow"])

    def _flow_findings(self, run: RunView, flow: str) -> Iterator[Finding]:
        if isinstance(run, ParsedRun) and flow == "failure-to-claim":
            return reports.contradicted_answers(run)
        if isinstance(run, ParsedRun) and flow in PARSED_CALL_FLOWS:
            return PARSED_CALL_FLOWS[flow](run, self._condition.on(run))
        return STATEMENT_FLOWS[flow](run) if flow in STATEMENT_FLOWS else CALL_FLOWS[flow](run, self._condition.on(run))

    def _rule_findings(self, run: RunView) -> Iterator[Finding]:
        if not self._condition.may_hold_in(run):
            return
        for call in filter(self._condition.on(run), run.calls):
            ban = ban_on(run, call) if self._condition.reads_bans else None
            grounds = (cite(ban.step, ban.sentence),) if ban else ()
            yield Finding(call.step, self._spec["reason"], (*grounds, call.citation()))
