"""Gathers what a run's plans are judged by, and what a decision on one is bound to."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass

from airlock_core.errors import Forbidden
from airlock_core.tools.specs import ToolSpec
from broker.budgets.charging import covers
from broker.models import Controls, Grant
from broker.plans.judging.deciding import Circumstances
from broker.plans.judging.toolbox import Toolbox
from broker.tools.setups import ReadyTool, Setup, setup_of
from evidence.runs.rows import LIVE


@dataclass(frozen=True)
class Terms:
    setup: Setup
    toolbox: Toolbox
    circumstances: Circumstances


def current_setup(log_id: int) -> Setup:
    return setup_of(log_id, Controls.objects.values_list("revision", flat=True).get(pk=log_id))


def spec_of(tool: ReadyTool) -> ToolSpec:
    definition = tool.definition
    return ToolSpec(tool.name, definition.get("description") or "", definition.get("inputSchema") or {}, tool.tags)


def terms_of(log_id: int, run_id: str) -> Terms:
    grant = Grant.objects.filter(pk=run_id, run__log_id=log_id, run__state=LIVE).select_related("run").first()
    if grant is None:
        raise Forbidden("This run has ended, and can submit no more plans.", code="run-not-live")
    setup, granted = current_setup(log_id), grant.tools.split()
    tools = [tool for tool in setup.tools.values() if covers(granted, tool.name) and not tool.suspended]
    exposure = json.loads(Grant.objects.values_list("exposure", flat=True).get(pk=grant.lineage.split()[0]))
    toolbox = Toolbox(map(spec_of, tools), {tool.name: tool.upstream.vetted for tool in tools})
    return Terms(setup, toolbox, Circumstances(setup.policy, grant.run.labels, exposure))


def binding_of(script: str, tools: Iterable[str], setup: Setup) -> str:
    """Return a hash of the script, its tools' definitions and tags, and the policy's version."""
    found = [setup.tools.get(name) for name in sorted(tools)]
    pinned = [
        tool and [tool.name, tool.definition, tool.route, sorted(tool.tags), tool.upstream.url, tool.upstream.vetted]
        for tool in found
    ]
    return hashlib.sha256(json.dumps([script, pinned, setup.policy.version], sort_keys=True).encode()).hexdigest()
