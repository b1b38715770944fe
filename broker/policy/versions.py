"""Keeps a lab's policy versions, and replays a draft over past runs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Q

from airlock_core.tenants.access import Actor
from airlock_core.tools.tags import Tag
from broker.budgets.controls import bump_revision
from broker.models import PolicyVersion
from broker.policy.deciding import STARTING_POLICY, Decision, Effect, Policy, Situation
from broker.policy.local_tools import doings_of
from evidence.formats.headers import Header, Kind
from evidence.log.appending import appending
from evidence.log.reading import open_entry
from evidence.models import Mode, Run
from evidence.runs.reading import opened_entries

MAX_CHANGES_SHOWN = 1000


def current_policy(log_id: int) -> Policy:
    """Return the lab's latest policy. Version 0 is the starting policy."""
    latest = PolicyVersion.objects.filter(log_id=log_id).order_by("-version").first()
    return Policy(open_entry(log_id, latest.seq).payload, latest.version) if latest else Policy(STARTING_POLICY)


def publish_policy(actor: Actor, log_id: int, document: Mapping[str, Any]) -> Policy:
    with appending(log_id) as log:
        policy = Policy(document, PolicyVersion.objects.filter(log_id=log_id).count() + 1)
        facts = {"by": actor.name, "version": policy.version, "mode": document["mode"]}
        seq = log.append(Kind.POLICY_PUBLISHED, facts, payload=document)
        PolicyVersion.objects.create(log_id=log_id, version=policy.version, seq=seq)
        bump_revision(log_id)
    return policy


@dataclass
class Replay:
    runs: int = 0
    calls: int = 0
    changed: int = 0
    changes: list[dict[str, str]] = field(default_factory=list)


def replay(log_id: int, document: Mapping[str, Any], runs: int) -> Replay:
    """Find which decisions in the latest runs the draft would change.

    What each run had read is taken as it happened.
    """
    draft, outcome = Policy(document), Replay()
    kept = Run.objects.filter(log_id=log_id, mode=Mode.BROKERED, is_canary=False, sealed_key__isnull=False)
    for root in kept.filter(root_id=None).order_by("-seq")[:runs]:
        outcome.runs += 1
        tree = {run.id: run for run in kept.filter(Q(pk=root.id) | Q(root_id=root.id))}
        entries = sorted((e for run in tree.values() for e in opened_entries(run)), key=lambda e: e.header["seq"])
        exposure: dict[str, list[str]] = {}
        asked: dict[str, Any] = {}
        for header, payload in entries:
            facts = header["facts"]
            if header["kind"] == Kind.CALL and "policy" in facts:
                asked[facts["call"]] = payload
                tags, labels = frozenset(map(Tag, payload["tags"])), tree[header["run"]].labels
                tool, arguments, planned = payload["tool"], payload["arguments"], "plan" in facts
                local = doings_of(tool, arguments) if "local" in facts else None
                situation = Situation(tool, tags, arguments, labels, exposure, payload["vetted"], planned, local)
                _compare(outcome, header, tool, draft.decide(situation, waive_holds=planned))
            went_ahead = facts.get("decision") == Effect.ALLOW or facts.get("verdict") == "approved"
            if went_ahead and (used := asked.get(facts.get("call", ""))):
                exposure[used["tool"]] = used["tags"]
    return outcome


def _compare(outcome: Replay, header: Header, tool: str, decision: Decision) -> None:
    facts = header["facts"]
    outcome.calls += 1
    if decision.effect == facts["decision"]:
        return
    outcome.changed += 1
    if len(outcome.changes) < MAX_CHANGES_SHOWN:
        was = {"was": facts["decision"], "was_rule": facts["rule"]}
        outcome.changes.append(
            {
                "run": header["run"],
                "call": facts["call"],
                "tool": tool,
                **was,
                "now": decision.effect,
                "rule": decision.rule,
            }
        )
