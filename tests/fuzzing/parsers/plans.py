from airlock_core.tool_specs import read_tools_file
from broker.plans.judging import Circumstances, judge
from broker.plans.toolbox import Toolbox
from tests.broker.plans import samples
from tests.fuzzing.targets import of_text, target
from tests.support import ROOT


@target
def plans():
    toolbox = Toolbox(read_tools_file(ROOT / "tests/broker/plans/corpus/tools.json"))
    seeds = [script.encode() for script in (*samples.HARMLESS, *samples.ATTACKS)]
    return seeds, of_text(lambda script: judge(script, toolbox, Circumstances()))
