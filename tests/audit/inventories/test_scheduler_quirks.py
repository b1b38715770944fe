"""Exports as schedulers really write them, and the ids that processes in their jobs report."""

import gzip
import json
from pathlib import Path

import pytest

from airlock_client.jobs import job_from_environment, pod_known_as
from airlock_core.errors import BadInput
from audit.inventories.formats.slurm import window_warnings
from audit.inventories.jobs import Job
from audit.inventories.reading import read_inventory

CASES = Path(__file__).parent / "cases"
NINE, TEN, HOUR = 1_772_442_000_000, 1_772_445_600_000, 3_600_000
TIMES = "2026-03-02T09:00:00|2026-03-02T10:00:00"


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        content = content if isinstance(content, str | bytes) else json.dumps(content)
        (path := tmp_path / "upload").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_inventory(path, **options)

    return read


@pytest.mark.parametrize(
    "saved",
    [
        str.encode,
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: gzip.compress(f"\n{text}\n\n".encode("utf-8-sig")),
    ],
)
@pytest.mark.parametrize(
    ("name", "jobs"),
    [
        ("k8s-evicted-pod-end.json", [("eval-1", "north", NINE, TEN + 5 * HOUR)]),
        ("pbs-accounting.log", [("21.head", "north", NINE, TEN), ("22.head", "north", NINE, TEN)]),
        ("sacct-bar-in-two-free-columns.txt", [("601", "north", NINE, TEN), ("602", "north", NINE, TEN)]),
        ("sacct-multiline-submitline.txt", [("701", "north", NINE, TEN), ("702", "north", NINE, TEN)]),
        (
            "sacct-reused-id.txt",
            [("501", "south", 1736067600000, 1736071200000), ("501", "north", NINE, TEN), ("502", "north", NINE, TEN)],
        ),
    ],
)
def test_each_case_however_it_was_saved(read, saved, name, jobs):
    assert [job[:4] for job in read(saved((CASES / name).read_text())).jobs] == jobs


@pytest.mark.parametrize("ending", ["", "|"])
@pytest.mark.parametrize("text", ["a|b||c", "cd x &&\n\n./run.sh", "cat a |\n sort | uniq |\n wc", "a\n", "|"])
@pytest.mark.parametrize(
    "columns",
    [
        "JobID|JobName|Account|State|Start|End|SubmitLine",
        "JobID|Account|Comment|WorkDir|State|Start|End",
        "JobID|State|Start|End|SubmitLine|Account",
    ],
)
def test_free_text_changes_no_job(read, columns, text, ending):
    def row(id, free):
        known = {"JobID": id, "Account": "north", "State": "FAILED", "Start": TIMES[:19], "End": TIMES[20:]}
        return "|".join(known.get(column, free) for column in columns.split("|")) + ending

    jobs = read("\n".join([columns + ending, row("1", text), row("2", "plain"), row("3", text), ""])).jobs
    assert jobs == [Job(id, "north", NINE, TEN) for id in "123"]


@pytest.mark.parametrize(
    "row", [f"2|x|south|FAILED|{TIMES}|north|FAILED|{TIMES}|sbatch", "2|x|nor", f"?|x|north|{TIMES}|FAILED|sbatch"]
)
def test_a_row_that_is_in_doubt_is_refused_and_not_swallowed(read, row):
    with pytest.raises(BadInput, match="line 3"):
        read(f"JobID|JobName|Account|State|Start|End|SubmitLine\n1|x|north|FAILED|{TIMES}|sbatch\n{row}\n")


@pytest.mark.parametrize("order", [list, reversed])
@pytest.mark.parametrize(
    ("state", "day", "jobs"), [("COMPLETED", "02-20", 2), ("REQUEUED", "02-20", 1), ("PREEMPTED", "01-02", 2)]
)
def test_an_id_that_one_account_gets_again(read, order, state, day, jobs):
    rows = [f"5|north|{state}|{TIMES.replace('03-02', day)}", f"5|north|COMPLETED|{TIMES}"]
    assert len(read("\n".join(["JobID|Account|State|Start|End", *order(rows)])).jobs) == jobs


def test_an_export_of_one_users_jobs_gets_a_notice(read):
    text = f"JobID|User|Account|Start|End\n1|ann|north|{TIMES}\n1.batch||north|{TIMES}\n"
    assert "PrivateData" in " ".join(read(text).notices)
    assert "PrivateData" not in " ".join(read(f"{text}2|bob|north|{TIMES}\n").notices)


@pytest.mark.parametrize(
    ("zone", "start", "end", "warning"),
    [
        ("Europe/Berlin", 0, 3, "last 1 h"),
        ("Europe/Berlin", 0, 1, ""),
        ("America/New_York", -9, 1, "first 5 h"),
        ("America/New_York", -1, 1, ""),
        (None, -9, 9, ""),
    ],
)
def test_a_window_that_a_local_export_may_not_reach(zone, start, end, warning):
    said = "".join(window_warnings([Job("1", "a", NINE, TEN)], zone, NINE + start * HOUR, NINE + end * HOUR))
    assert warning in said and bool(said) == bool(warning)


def pbs(kind, id, fields):
    return f"03/02/2026 10:00:00;{kind};{id};user=u group=g project=north queue=gpu {fields}\n"


PBS_LOG = (
    "03/02/2026 08:00:00;L;license;floating license hour:0 day:0\n"
    + pbs("Q", "1.head", "")
    + pbs("S", "1.head", "start=1772442000")
    + pbs("S", "2[].head", "start=1772442000")
    + pbs("S", "2[1].head", 'jobname="a b; c" start=1772442000')
    + pbs("R", "1.head", "start=1772442000 end=1772443000")
    + pbs("S", "1.head", "start=1772444000")
    + pbs("E", "1.head", "start=1772444000 end=1772445600")
    + pbs("E", "3.head", "start=0 end=1772445600")
)


def test_a_pbs_log_with_a_rerun_an_array_and_a_job_that_never_ran(read):
    assert [(*job[:4], job.ran) for job in read(f"Jobs of March\n{PBS_LOG}").jobs] == [
        ("1.head", "north", NINE, TEN, True),
        ("2[1].head", "north", NINE, None, True),
        ("3.head", "north", None, TEN, False),
    ]
    assert {job.account for job in read(PBS_LOG, mapping={"account": "group"}).jobs} == {"g"}
    with pytest.raises(BadInput, match="line 10: the record of an end lacks"):
        read(PBS_LOG + pbs("E", "4.head", "start=17724"))


def test_qstat_as_json(read):
    ran = {"Job_Owner": "u@h", "Account_Name": "north", "stime": "Mon Mar  2 10:00:00 2026"}
    jobs = {"1.h": {**ran, "job_state": "F", "obittime": "Mon Mar  2 11:00:00 2026"}, "2.h": {**ran, "job_state": "R"}}
    found = read({"pbs_version": "23", "pbs_server": "h", "Jobs": jobs}, timezone="Europe/Berlin").jobs
    assert [job[:4] for job in found] == [("1.h", "north", NINE, TEN), ("2.h", "north", NINE, None)]


def lsf(id, index=0, start=1772442000, hosts='0 2 "n1" "n2"'):
    head = f'"JOB_FINISH" "10.1" 1772445600 {id} 1000 0 2 1772441000 0 0 {start} "u" "gpu" ' + '"" ' * 9
    return f'{head}{hosts} 64 60.0 "a" "echo ""a b""\nls" {"-1 " * 19}"" "north" 0 2 "" "" {index} 2048 0\n'


def test_lsf_accounting(read):
    log = "#1772440000\n" + lsf(7) + '"JOB_RESIZE" "10.1" 1772445000 7\n' + lsf(8, 3) + lsf(9, 0, 0, '1 "n1" 0')
    assert [(*job[:4], job.ran) for job in read(log).jobs] == [
        ("7", "north", NINE, TEN, True),
        ("8[3]", "north", NINE, TEN, True),
        ("9", "north", None, TEN, False),
    ]
    with pytest.raises(BadInput, match="line 3: the record is cut short"):
        read(lsf(7) + lsf(8)[:-30])


def test_bjobs_as_json(read):
    job = {"JOBID": "7", "JOBINDEX": "2", "STAT": "DONE", "PROJ_NAME": "north"}
    job |= {"START_TIME": "Mar  2 09:00:00 2026", "FINISH_TIME": "Mar  2 10:00:00 2026 L"}
    jobs = read({"COMMAND": "bjobs", "JOBS": 2, "RECORDS": [job, job | {"JOBINDEX": "3", "STAT": "RUN"}]}).jobs
    assert [job[:4] for job in jobs] == [("7[2]", "north", NINE, TEN), ("7[3]", "north", NINE, None)]
    with pytest.raises(BadInput, match="LSB_DISPLAY_YEAR"):
        read({"RECORDS": [job | {"START_TIME": "Mar  2 09:00"}]})


def test_a_focus_purchase_is_no_job_and_stretches_none(read):
    year, hour = "2026-01-01T00:00:00Z,2027-01-01T00:00:00Z", TIMES.replace("|", ",")
    inventory = read(
        "ResourceId,SubAccountId,ChargePeriodStart,ChargePeriodEnd,ChargeCategory,CommitmentDiscountId\n"
        f"plan,7,{year},Purchase,plan\nplan,7,{hour},Usage,plan\ni-1,7,{hour},Usage,plan\ni-1,7,{year},Tax,\n"
    )
    assert inventory.jobs == [Job("i-1", "7", NINE, TEN)]


def test_a_pod_whose_end_was_lost_has_none(read):
    pods = json.loads((CASES / "k8s-evicted-pod-end.json").read_text())
    del pods["items"][0]["status"]["conditions"]
    assert read(pods).jobs[0].end is None


def pod(name, **spec):
    return {"items": [{"kind": "Pod", "metadata": {"name": name, "namespace": "n"}, "spec": spec, "status": {}}]}


def batch(**more):
    return {"jobs": [{"jobId": "b1", "jobQueue": "arn:aws:batch:r:1:job-queue/q", "status": "RUNNING", **more}]}


IN_A_POD = {"KUBERNETES_SERVICE_HOST": "h", "HOSTNAME": "aws-batch.7"}


@pytest.mark.parametrize(
    ("environment", "inventory"),
    [
        (IN_A_POD | {"AWS_BATCH_JOB_ID": "b1"}, batch()),
        (IN_A_POD, batch(eksAttempts=[{"podName": "aws-batch.7"}])),
        (
            IN_A_POD | {"AWS_BATCH_JOB_ID": "b1"},
            pod("p", containers=[{"env": [{"name": "AWS_BATCH_JOB_ID", "value": "b1"}]}]),
        ),
        (IN_A_POD | {"HOSTNAME": "node-7"}, pod("p", hostNetwork=True, nodeName="node-7.internal")),
        (IN_A_POD | {"HOSTNAME": "a" * 62}, pod("a" * 62 + "-x7k2p")),
        ({"AWS_BATCH_JOB_ID": "b1:2", "AWS_BATCH_JOB_ARRAY_INDEX": "2"}, batch(arrayProperties={"size": 3})),
        ({"AWS_BATCH_JOB_ID": "b1", "AWS_BATCH_JOB_ARRAY_INDEX": "0"}, batch(jobId="b1:0")),
        ({"PBS_JOBID": "2[1].head"}, PBS_LOG),
        ({"LSB_JOBID": "8", "LSB_JOBINDEX": "3"}, lsf(8, 3)),
        ({"LSB_JOBID": "8", "LSB_JOBINDEX": "0"}, lsf(8)),
    ],
)
def test_the_client_reports_an_id_that_the_inventory_has(read, environment, inventory):
    reported = job_from_environment(environment)["id"]
    assert sum(reported in (job.id, *job.aliases) for job in read(inventory).jobs) == 1


def test_a_pod_that_may_share_its_host_name_is_named_by_its_uid():
    uid = "0a1b2c3d-0000-4000-8000-123456789abc"
    mounts = f"1 2 8:1 /var/lib/kubelet/pods/{uid}/etc-hosts /etc/hosts rw - ext4 /dev/sda1 rw\n"
    assert pod_known_as("node-7", "# Kubernetes-managed hosts file (host network).", mounts) == uid
    assert pod_known_as("a" * 63, "# Kubernetes-managed hosts file.", mounts) == uid
    assert pod_known_as("eval-x7", "# Kubernetes-managed hosts file.", mounts) == "eval-x7"
