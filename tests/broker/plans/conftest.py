import pytest

from broker.plans.judging.deciding import judge
from broker.plans.models import Plan
from broker.plans.submission import PlanRequest, _admit
from broker.plans.terms import terms_of
from broker.runs.tokens import identify
from evidence.log.appending import appending


@pytest.fixture
def admit(world):
    """Logs a plan, and does not run it."""
    world.add_tools(read=["reads_untrusted"], send=["writes_external"])

    def admitted(script, run=None, intent=""):
        identity = identify((run or world.start_run())["token"])
        terms = terms_of(identity.log_id, identity.run)
        verdict = judge(script, terms.toolbox, terms.circumstances)
        with appending(identity.log_id) as log:
            _admit(log, PlanRequest(identity, script, intent), terms, verdict)
        return Plan.objects.filter(run_id=identity.run).latest("seq")

    return admitted
