"""Holds the ready policies, which a lab may publish as they are or edit. Each adds one rule to the starting policy."""

from typing import Any, NamedTuple

from broker.policy.deciding import STARTING_POLICY


class ReadyPolicy(NamedTuple):
    description: str
    document: dict[str, Any]


def _also_holding(name: str, when: str) -> dict[str, Any]:
    return {**STARTING_POLICY, "rules": [*STARTING_POLICY["rules"], {"name": name, "effect": "hold", "when": when}]}


READY_POLICIES = {
    "starting": ReadyPolicy("Holds a send or a deletion once the run has read untrusted content.", STARTING_POLICY),
    "require-plans": ReadyPolicy(
        "Also holds every send or deletion that is not part of a plan.",
        _also_holding("act-without-plan", "!planned && ('writes_external' in tags || 'destructive' in tags)"),
    ),
    "guard-private-data": ReadyPolicy(
        "Also holds a send once the run has read private data.",
        _also_holding("send-after-private", "'reads_private' in read && 'writes_external' in tags"),
    ),
}
