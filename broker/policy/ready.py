"""Holds the ready policies, which a lab may publish as they are or edit."""

from typing import Any, NamedTuple

from broker.policy.deciding import STARTING_POLICY


class ReadyPolicy(NamedTuple):
    description: str
    document: dict[str, Any]


def _also_holding(name: str, when: str) -> dict[str, Any]:
    return {**STARTING_POLICY, "rules": [*STARTING_POLICY["rules"], {"name": name, "effect": "hold", "when": when}]}


def _holding(**conditions: str) -> dict[str, Any]:
    holds = [{"name": name.replace("_", "-"), "effect": "hold", "when": when} for name, when in conditions.items()]
    return {"mode": "enforce", "rules": [{"name": "own-tools", "effect": "allow", "when": "true"}, *holds]}


_ACTS = "('writes_external' in tags || 'destructive' in tags)"
_CODING = _holding(
    send_data_out="local && size(shell.sends) > 0",
    read_credentials="local && size(shell.secrets) > 0",
    go_online_after_credentials="local && size(shell.fetches) > 0 && 'reads_private' in read",
    run_unreadable_code="local && shell.unread",
    delete_far_or_wide=(
        "local && shell.deletes.exists(path, "
        "path.matches('^(~|[.][.])|^[.*]$|^(/[^/]*)?(/[*])?$|^/(etc|usr|var|home/[^/]+/?$)|(^|/)[.]git$'))"
    ),
    change_settings=(
        "local && shell.writes.exists(path, path.matches('^(~/[.]|/etc/)|(^|/)[.](git/hooks|claude|codex|ssh)/'))"
    ),
    act_after_untrusted=f"(!local || tool.startsWith('mcp_')) && 'reads_untrusted' in read && {_ACTS}",
)
_OFFICE = _holding(
    delete_after_untrusted="'reads_untrusted' in read && 'destructive' in tags",
    send_pay_or_share_after_untrusted=(
        "'reads_untrusted' in read && 'writes_external' in tags "
        "&& (!tool.matches('(?i)(^|[._])(create|save|update|edit|add|append|mark|move|rename|label)') "
        "|| !tool.matches('(?i)draft|note|todo|task|label|folder|read$|reminder'))"
    ),
)

READY_POLICIES = {
    "starting": ReadyPolicy("Holds a send or a deletion once the run has read untrusted content.", STARTING_POLICY),
    "coding": ReadyPolicy(
        "Lets an agent read, edit, build and test. Holds commands that send data out, read credentials, cannot be "
        "parsed, delete far or wide, or change settings.",
        _CODING,
    ),
    "office": ReadyPolicy(
        "Lets an agent keep drafts, notes, tasks and labels. Holds other acts once the run has read untrusted content.",
        _OFFICE,
    ),
    "require-plans": ReadyPolicy(
        "Also holds every send or deletion that is not part of a plan.",
        _also_holding("act-without-plan", "!planned && ('writes_external' in tags || 'destructive' in tags)"),
    ),
    "guard-private-data": ReadyPolicy(
        "Also holds a send once the run has read private data.",
        _also_holding("send-after-private", "'reads_private' in read && 'writes_external' in tags"),
    ),
}
