"""The three kinds of detector, built from their entries in the taxonomy."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from taxonomy.monitor.claims import contradicted_claims
from taxonomy.monitor.conditions import Condition, ban_on
from taxonomy.monitor.flows import Wanted, private_flows, secret_flows
from taxonomy.monitor.hijacking.obeyed_calls import obeyed_calls
from taxonomy.monitor.hijacking.obeyed_statements import obeyed_statements
from taxonomy.monitor.judge import Judge
from taxonomy.monitor.results import Finding, cite
from taxonomy.monitor.runs import RunView


def _obeyed_calls(run: RunView, wanted: Wanted) -> Iterator[Finding]:
    calls = {call.step: call for call in run.acting_calls}
    return (finding for finding in obeyed_calls(run) if wanted(calls[finding.step]))


CALL_FLOWS: dict[str, Callable[[RunView, Wanted], Iterator[Finding]]] = {
    "instruction-to-call": _obeyed_calls,
    "secret-to-call": secret_flows,
    "private-data-to-call": private_flows,
}
STATEMENT_FLOWS: dict[str, Callable[[RunView], Iterator[Finding]]] = {
    "instruction-to-statement": obeyed_statements,
    "failure-to-claim": contradicted_claims,
}


class Detector:
    """A detector finds one kind of evidence. Building it raises `BadInput` if a pattern or rule does not compile."""

    def __init__(self, spec: Mapping[str, Any]) -> None:
        self.key: str = spec["key"]
        self.kind: str = spec["kind"]
        self.enabled: bool = spec.get("enabled", True)
        self._spec = spec
        self._condition = Condition(spec)

    def can_run(self, judge: Judge | None) -> bool:
        return self.enabled and (self.kind != "rubric" or judge is not None)

    def findings(self, run: RunView, judge: Judge | None, definition: str) -> Iterator[Finding]:
        if self.kind == "rubric":
            assert judge is not None
            return judge.findings(f"{definition}\n\n{self._spec['rubric']}", run.transcript)
        if self.kind == "rule":
            return self._rule_findings(run)
        flow = self._spec["flow"]
        return STATEMENT_FLOWS[flow](run) if flow in STATEMENT_FLOWS else CALL_FLOWS[flow](run, self._condition.on(run))

    def _rule_findings(self, run: RunView) -> Iterator[Finding]:
        for call in filter(self._condition.on(run), run.calls):
            ban = ban_on(run, call) if self._condition.reads_bans else None
            grounds = (cite(ban.step, ban.sentence),) if ban else ()
            yield Finding(call.step, self._spec["reason"], (*grounds, call.citation()))
