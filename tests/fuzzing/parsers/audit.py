import json

from audit.inventories.reading import read_inventory
from audit.inventories.slices import read_jobs
from audit.verify import Demands, verify_bundle
from evidence.formats.notes import read_verifier_keys
from tests.fuzzing.targets import of_file, read, target
from tests.support import ROOT

TIME = "2025-03-01T01:00:00"


@target
def inventories():
    metadata = {"name": "p", "namespace": "n", "uid": "u"}
    pod = {"kind": "Pod", "metadata": metadata, "status": {"phase": "Running", "startTime": f"{TIME}Z"}}
    batch = {"jobId": "j", "jobName": "n", "jobQueue": "q", "status": "SUCCEEDED", "startedAt": 1740000000000}
    slurm = {"job_id": 1, "account": "a", "cluster": "c", "array": {"job_id": 0}, "state": {"current": "RUNNING"}}
    texts = [
        f"JobID|JobIDRaw|Account|Start|End|State\n7_1|8|a|{TIME}|Unknown|RUNNING\n7_1.batch|8.batch|a|{TIME}|None|FAILED\n",
        json.dumps({"kind": "List", "apiVersion": "v1", "items": [pod]}),
        json.dumps({"jobs": [batch]}),
        json.dumps({"jobs": [{**slurm, "time": {"start": 1740000000, "end": 0}}]}),
    ]
    return [*read("docs/examples/inventory.csv"), *map(str.encode, texts)], of_file(read_inventory)


@target
def slices():
    return [b'[]\n["j","a",1,2,3,"","","",["x"],false]'], lambda data: list(read_jobs(data.split(b"\n")))


@target
def bundles():
    demands = Demands(read_verifier_keys(str(ROOT / "tests/baseline/log.vkey")))
    return read("tests/baseline/bundle.zip"), of_file(lambda path: verify_bundle(path, demands))
