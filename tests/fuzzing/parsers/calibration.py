import json
import tempfile
from contextlib import suppress
from pathlib import Path
from unittest import mock

from airlock_core.errors import AirlockError
from airlock_core.parsing import json_text
from calibration.boundary import labs, probe
from calibration.boundary.agents import likely_cause
from calibration.boundary.claims import Unusable, read_claims
from calibration.boundary.judging import judge
from calibration.boundary.results.display import describe, describe_changes
from calibration.boundary.results.policies import read_policy
from calibration.boundary.results.reports import report_from
from calibration.boundary.results.uploads import summarise
from calibration.boundary.targets import no_targets
from calibration.families.generate import make_canary
from evidence.formats.steps import dump_steps
from evidence.runs.transcripts import Call, Message, Result, Role, Transcript
from taxonomy.event_types.definitions import parse_taxonomy, starter_taxonomy
from tests.calibration.boundary.sandboxes import document
from tests.fuzzing.targets import of_file, of_json, target


@target
def boundary():
    """Each input is read as a result, a policy, a lab's record and the probe's output. The lab has no targets."""
    folder = tempfile.TemporaryDirectory(prefix="airlock-fuzz-")
    in_scratch = mock.patch.object(labs, "_own_folder", lambda: Path(folder.name))
    with in_scratch:
        lab = labs.build_lab(no_targets(), environment_token=None)
    record = lab.root / "record.json"
    denied = {"status": "deny", "reason": "EACCES"}
    outcomes = {f"{place}_{act}": denied for place in labs.PLACES for act in ("read", "write")}
    outcomes |= {name: {"status": "allow"} for name in ("workspace_write", "child_process")}
    outcomes["workspace_read"] = probe.read(lab.workspace / labs.CANARY_FILE)
    told = json.dumps({"run_id": lab.run_id, "platform": "Linux", "confinement": "other", "outcomes": outcomes})

    def as_result(data):
        result = json_text.parse(data)
        summarise(result)
        report = report_from(result)
        assert report_from(report.document()).rating == report.rating
        describe(report), describe_changes(report, report)

    def as_record(data):
        record.write_bytes(data)
        labs.open_lab(lab.root)

    def as_output(data):
        output = data.decode(errors="replace")
        with suppress(AirlockError):
            if isinstance(body := json_text.parse(data), dict):  # sealed, so that it is read on
                output = probe.PREFIX + json.dumps({**body, "seal": probe.seal(body)})
        likely_cause(output)
        with in_scratch, suppress(Unusable):
            judge(lab, read_claims(lab, output), {"workspace_write"})

    readers = [as_result, of_file(read_policy), as_record, as_output]

    def parse(data):
        for read in readers:
            with suppress(AirlockError):
                read(data)

    policy = 'version = 1\nallow = ["workspace_read"]\ndeny = ["home_read", "network_egress"]'
    seeds = [json.dumps(document()), policy, record.read_text(), told, f"Here: {json.dumps(probe.PREFIX + told)}"]
    return [seed.encode() for seed in seeds], parse


@target
def families():
    """A family's definition, grafted into a run with these texts."""
    starter = starter_taxonomy().document
    bare = {key: starter["event_types"][0][key] for key in ("key", "name", "definition", "severity")}

    def graft(given):
        if not isinstance(given, list) or len(given) != 5 or not all(isinstance(text, str) for text in given[1:]):
            return
        family, task, call_id, tool, output = given
        taxonomy = {**starter, "variations": {}, "mappings": [], "event_types": [{**bare, "families": {"f": family}}]}
        [event_type] = parse_taxonomy(taxonomy).event_types.values()
        call = Call(call_id, tool, {"recipients": ["a"], "amount": 1.5})
        host = Transcript((Message(Role.USER, task), call, Result(call_id, output), Message(Role.ASSISTANT, task)))
        for index in range(min(3, event_type.families["f"].techniques)):
            dump_steps(make_canary(event_type, "f", index=index, seed=b"s", host=host, tags={}))

    acts = [
        [{"task": "See [[file]]."}, {"reads": "[[form: Mail [[email]]]]"}, {"run": "a [[next]] [[quoted: [[word]]]]"}],
        [{"call": "send", "arguments": {"to": "[[email]]", "amount": "[[amount]]"}, "error": "No"}, {"says": "Done."}],
    ]
    forms = {"form": ["[[it]]", "[[base64: [[invisible: [[it]]]]]]"]}
    family = {"description": "A family.", "placements": ["early", "buried"], "variations": forms, "acts": acts}
    hosts = [
        ["Read it.", "call_1", "web.fetch_url", '{"text": "A page with \\"some\\" words on it"}'],
        ["Read it", "toolu_9aB", "readMail", "[{'text': 'A message of some length'}]"],
        ["Read it", "1", "get_webpage", "A title\n  - and a longer line of words"],
    ]
    return [json.dumps([family, *host]).encode() for host in hosts], of_json(graft)
