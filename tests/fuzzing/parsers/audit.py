import io
import json
from hashlib import sha256

from airlock_core.errors import BadInput
from airlock_core.parsing import json_text
from audit.inventories.reading import read_inventory
from audit.inventories.slices import read_jobs
from audit.reports.bundles import CHECKPOINT, ENVELOPE, REPORT, WITNESSES, opinion_member
from audit.reports.envelopes import OPINION_PREDICATE, REPORT_PREDICATE, open_statement, sign_statement
from audit.verify import Demands, verify_bundle
from evidence.formats.notes import Note, read_verifier_keys
from tests.audit.forging import KEY, headers_in, members_of, own_bundle, signed_again, with_log, zipped
from tests.fuzzing.targets import of_file, read, target
from tests.support import ROOT

TIME = "2025-03-01T01:00:00"
ROWS = [["job_id", "account", "start", "end", "runs"], [7, "a", 45716.5, f"{TIME}Z", 12], ["007", "b", TIME, None, 1.0]]


@target
def inventories():
    metadata = {
        "name": "p",
        "namespace": "n",
        "uid": "u",
        "ownerReferences": [{"kind": "Job", "name": "j", "uid": "v"}],
    }
    ended = [{"restartCount": 1, "state": {"terminated": {"startedAt": f"{TIME}Z", "finishedAt": f"{TIME}Z"}}}]
    pod = {"kind": "Pod", "metadata": metadata, "status": {"phase": "Failed", "containerStatuses": ended}}
    failed = {"startTime": TIME, "conditions": [{"type": "Failed", "status": "True", "lastTransitionTime": TIME}]}
    job = {"kind": "Job", "metadata": {"name": "j", "namespace": "n", "uid": "v"}, "status": failed}
    batch = {"jobId": "j", "jobQueue": "arn:aws:batch:r:1:job-queue/q", "status": "FAILED", "startedAt": 1740000000000}
    batch |= {"arrayProperties": {"size": 1}, "nodeProperties": {"numNodes": 2}, "attempts": [{"startedAt": TIME}]}
    slurm = {"job_id": 1, "account": "a", "array": {"job_id": 2, "task_id": {"set": True, "number": 0}}}
    texts = [
        f"JobID|JobIDRaw|Account|Start|End|State\n7_1|8|a|{TIME}|Unknown|RUNNING\n7_1.batch|8.batch|a|{TIME}|None|FAILED\n",
        f"JobID Account Start{' ' * 15}End\n----- ------- {'-' * 19} ----\n7+1   läb     {TIME} None\n",
        "ResourceId,SubAccountId,ChargePeriodStart,ChargePeriodEnd,ServiceCategory\n"
        f"i-1,7,{TIME},{TIME},Compute\ni-1,7,{TIME},{TIME},Storage\n",
        "Jobs\njob;lab;start date;start time;end\n1;a;25/03/2025;1:00 pm CET;March 26th, 2025 at 10am\nTotal;;;;\n",
        f"JobID|JobName|Account|Start|End|SubmitLine\n7|a|b|lab|{TIME}|{TIME}|cd &&\nls\n7|a|other|Unknown|Unknown|\n",
        '3/2/26 10:00;S;7[1].h;start=1740000000\n3/2/26 10:00;E;7[].h;account="a" start=0 end=1740000001\n',
        '"JOB_FINISH" "10.1" 1740000009 7 ' + "0 " * 18 + '1 "h" 0 64 ' + "0 " * 30,
        json.dumps({"pbs_version": "2", "pbs_server": "h", "Jobs": {"7.h": {"job_state": "F", "stime": TIME}}}),
        json.dumps({"RECORDS": [{"JOBID": "7", "STAT": "DONE", "START_TIME": TIME, "FINISH_TIME": f"{TIME} L"}]}),
        json.dumps({"kind": "List", "apiVersion": "v1", "items": [pod, job]}),
        json.dumps({"jobs": [batch, {**batch, "jobId": "j:0", "arrayProperties": {"index": 0}}]}),
        json.dumps({"jobs": [{**slurm, "state": {"current": ["RUNNING"]}, "time": {"start": 1740000000, "end": 0}}]}),
        "\n".join(json.dumps(dict(zip(ROWS[0], row, strict=True))) for row in ROWS[1:]),
    ]
    return [*read("docs/examples/inventory.csv"), *map(str.encode, texts)], of_file(read_inventory)


@target
def workbooks():
    """An input is the XML of the workbook's members, which are zipped once they have been changed."""
    import openpyxl

    book, saved, between = openpyxl.Workbook(), io.BytesIO(), b"\n\n\n"
    for row in ROWS:
        book.active.append(row)
    book.save(saved)
    members = {name: xml for name, xml in members_of(saved).items() if "theme" not in name and "docProps" not in name}

    def parse(path):
        return read_inventory(zipped(path, dict(zip(members, path.read_bytes().split(between), strict=False))))

    return [between.join(members.values())], of_file(parse)


@target
def parquet_files():
    import pyarrow.parquet

    times = pyarrow.array([1740000000, None], pyarrow.timestamp("s", "UTC"))
    table = pyarrow.table({"id": ["7", "8"], "account": ["a", "a"], "start": times, "end": times, "runs": [1.0, None]})
    pyarrow.parquet.write_table(table, saved := io.BytesIO(), compression="none", store_schema=False)
    return [saved.getvalue()], of_file(read_inventory)


@target
def slices():
    return [b'[]\n["j","a",1,2,3,"","","",["x"],false]'], lambda data: list(read_jobs(data.split(b"\n")))


@target
def bundles():
    demands = Demands(read_verifier_keys(str(ROOT / "tests/baseline/log.vkey")))
    return read("tests/baseline/bundle.zip"), of_file(lambda path: verify_bundle(path, demands))


def _recount(path, members):
    outcome = verify_bundle(zipped(path, members), Demands([KEY.verifier]))
    if outcome.report is None:
        raise BadInput(outcome.problems[0])


@target
def bundle_members():
    """An input has a line for each small member. They are signed once they have been changed."""
    members = own_bundle()
    note = members[CHECKPOINT].decode()
    witnesses = [{"key": str(KEY.verifier), "note": note + KEY.cosignature(Note.parse(note).text, 1), "proof": []}]
    signed = open_statement(members[ENVELOPE], None, REPORT_PREDICATE, "")
    seed = _as_lines([json.loads(members[REPORT]), witnesses, note, signed.predicate, {"opinion": "Sound."}])

    def parse(path):
        report, witnesses, note, predicate, opinion = (json_text.parse(line) for line in _lines(path, 5))
        changed = {REPORT: json.dumps(report), WITNESSES: json.dumps(witnesses), CHECKPOINT: str(note)}
        changed = {name: text.encode(errors="replace") for name, text in changed.items()}
        changed = signed_again({**members, **changed}, KEY, predicate)
        subject = {REPORT: sha256(changed[REPORT]).hexdigest()}
        _recount(path, {**changed, opinion_member("a"): sign_statement(KEY, subject, OPINION_PREDICATE, opinion)})

    return [seed], of_file(parse)


@target
def ledgers():
    """An input holds one entry of each kind, which the service's owner then chains and signs."""
    headers = headers_in(members := own_bundle())
    first = {header["kind"]: header for header in reversed(headers)}
    terms, run, cut = first["audit.opened"]["facts"], first["run.registered"], headers.pop()
    terms |= {"review_sample": 1, "scope": {"cluster": ["c"]}, "labels": {"model": "m1"}}
    audit, (event_type,), provider = terms["audit"], terms["event_types"], run["facts"]["job"]["provider"]
    review = {"audit": audit, "by": "r", "verdict": "dismissed", "blind": 1, "event_type": event_type}
    exemption = {"exemption": "e", "provider": provider, "jobs": ["7"], "rule": {"service": ["s"]}}
    added = [
        {"kind": "review", "run": run["run"], "facts": review},
        {"kind": "flag.posted", "run": run["run"], "facts": {"flags": {event_type: "blocked"}}},
        {"kind": "run.registered", "run": "child", "facts": {**run["facts"], "root": run["run"]}},
        {"kind": "exemption.requested", "facts": exemption},
        {"kind": "exemption.ruled", "facts": {"exemption": "e", "auditor": terms["auditor"], "accepted": 1}},
    ]
    numbers = [*sorted(header["seq"] for header in first.values()), *range(len(headers) + 1, len(headers) + 6)]
    headers += [*({"v": 1, "time": cut["time"], **header} for header in added), cut]

    def parse(path):
        changed = dict(zip(numbers, map(json_text.parse, _lines(path, len(numbers))), strict=True))
        try:
            forged = with_log(members, KEY, [changed.get(number, header) for number, header in enumerate(headers)])
        except (TypeError, ValueError):
            raise BadInput("No log can hold this header.") from None
        _recount(path, forged)

    unchained = ({key: value for key, value in headers[n].items() if key not in ("seq", "prev")} for n in numbers)
    return [_as_lines(unchained)], of_file(parse)


def _as_lines(values):
    return "\n".join(map(json.dumps, values)).encode()


def _lines(path, count):
    if len(lines := path.read_bytes().splitlines()) != count:
        raise BadInput("A line came or went.")
    return lines
