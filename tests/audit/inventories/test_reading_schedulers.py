"""What Slurm, Kubernetes, AWS Batch and FOCUS export."""

import json

import pytest

from airlock_core.errors import BadInput
from audit.inventories.jobs import Job
from audit.inventories.reading import read_inventory
from tests.support import SHARED, needs_shared

T10, T11, T12 = (f"2025-03-01T{hour}:00:00" for hour in (10, 11, 12))
TEN, ELEVEN, TWELVE = (1_740_823_200_000 + hours * 3_600_000 for hours in range(3))
SACCT = [
    ("JobID", "JobIDRaw", "JobName", "Account", "State", "Start", "End"),
    ("100", "100", '"a|b', "lab", "COMPLETED", T10, T11),
    ("100.batch", "100.batch", "batch", "lab", "COMPLETED", T10, T11),
    ("101_3", "105", "sweep", "lab", "RUNNING", T10, "Unknown"),
    ("101_3.0", "105.0", "python", "", "RUNNING", T10, "Unknown"),
    ("101_[4-9%2]", "101", "sweep", "lab", "PENDING", "Unknown", "Unknown"),
    ("106+1", "107", "het", "lab", "CANCELLED by 5", "None", T11),
    ("108", "108", "again", "lab", "REQUEUED", T10, T11),
    ("108", "108", "again", "lab", "COMPLETED", T11, T12),
    ("109", "109", "again", "lab", "REQUEUED", T10, T11),
    ("109", "109", "again", "lab", "PENDING", "Unknown", "Unknown"),
    ("110", "110", "lost", "lab", "FAILED", "Unknown", T11),
    ("111.0", "111.0", "orphan", "lab", "COMPLETED", T10, T11),
]
SACCT_JOBS = [
    Job("100", "lab", TEN, ELEVEN),
    Job("101_3", "lab", TEN, None, aliases=("105",)),
    Job("101_[4-9%2]", "lab", None, None, aliases=("101",), never_started=True),
    Job("106+1", "lab", None, ELEVEN, aliases=("107",), never_started=True),
    Job("108", "lab", TEN, TWELVE),
    Job("109", "lab", TEN, None),
    Job("110", "lab", None, ELEVEN),
    Job("111", "lab", TEN, ELEVEN),
]


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (path := tmp_path / "upload").write_text(content if isinstance(content, str) else json.dumps(content))
        return read_inventory(path, **options)

    return read


def fixed_width(rows):
    rows = [rows[0], ["-" * 19] * len(rows[0]), *rows[1:]]
    return "\n".join(" ".join(cell.rjust(19) for cell in row) + " " for row in rows)


@pytest.mark.parametrize("ending", ["", "|"])
def test_sacct_parsable(read, ending):
    lines = ["|".join(row) + ending + "\n" for row in SACCT]
    assert read("".join(lines)).jobs == SACCT_JOBS
    assert read("".join(lines[2:]), columns=SACCT[0]).jobs == SACCT_JOBS


def test_sacct_fixed_width(read):
    assert read(fixed_width(SACCT)).jobs == SACCT_JOBS


def test_an_id_that_sacct_cut_short_is_refused(read):
    with pytest.raises(BadInput, match="line 3: sacct cut the JobID"):
        read(fixed_width([SACCT[0], ("12345678_10+", *SACCT[1][1:])]))


@pytest.mark.parametrize("second", [f"1|other|{T11}|{T12}", f"1|lab|{T10}|{T12}"])
def test_sacct_rows_that_disagree_are_refused(read, second):
    with pytest.raises(BadInput, match="line 3: job '1'"):
        read(f"JobID|Account|Start|End\n1|lab|{T10}|{T11}\n{second}")


def test_sacct_json_with_wrapped_numbers(read):
    def job(id, task, start, state, **more):
        array = {"job_id": 7 if task is not None else 0, "task_id": {"set": task is not None, "number": task or 0}}
        time = {"start": start, "end": 0}
        return {"job_id": id, "account": "lab", "array": array, "time": time, "state": {"current": [state]}, **more}

    jobs = [job(9, 0, TEN // 1000, "RUNNING"), job(10, None, 0, "PENDING"), job(11, None, 0, "PENDING", restart_cnt=1)]
    assert read({"jobs": jobs, "errors": [], "warnings": []}).jobs == [
        Job("7_0", "lab", TEN, None, aliases=("9",)),
        Job("10", "lab", None, None, never_started=True),
        Job("11", "lab", None, None),
    ]


def item(kind, name, status, namespace="lab", **metadata):
    metadata = {"name": name, "namespace": namespace, "uid": f"uid-{namespace}-{name}", **metadata}
    return {"kind": kind, "metadata": metadata, "status": status}


def test_a_failed_kubernetes_job_has_an_end_and_its_pods_names(read):
    failed = {"type": "Failed", "status": "True", "lastTransitionTime": T11}
    owner = {"kind": "Job", "name": "eval", "uid": "uid-lab-eval"}
    items = [
        item("Pod", "eval-x1", {"phase": "Failed"}, ownerReferences=[owner]),
        item("Job", "eval", {"startTime": T10, "conditions": [failed]}),
    ]
    (job,) = read({"kind": "List", "items": items}).jobs
    assert job[:4] == ("eval", "lab", TEN, ELEVEN)
    assert {"eval-x1", "uid-lab-eval-x1", "uid-lab-eval", "lab/eval"} <= set(job.aliases)


def test_a_pending_pod_whose_init_container_ran_has_started(read):
    initialising = {"phase": "Pending", "initContainerStatuses": [{"state": {"running": {"startedAt": T10}}}]}
    jobs = read({"items": [item("Pod", "a", {"phase": "Pending"}), item("Pod", "b", initialising)]}).jobs
    assert [job.never_started for job in jobs] == [True, False]


def test_kubernetes_jobs_that_share_a_name_stay_apart(read):
    jobs = read({"items": [item("Job", "eval", {}, namespace) for namespace in "ab"]}).jobs
    assert [(job.id, job.aliases[0]) for job in jobs] == [("uid-a-eval", "eval"), ("uid-b-eval", "eval")]


def test_an_account_can_be_mapped_from_a_label(read):
    items = [item("Job", "eval", {}, labels={"example.org/lab": "north"})]
    assert read({"items": items}, mapping={"account": "metadata.labels.example.org/lab"}).jobs[0].account == "north"


def test_a_resumed_kubernetes_job_may_have_run_since_it_was_created(read):
    status = {"startTime": T11, "conditions": [{"type": "Suspended", "status": "False"}]}
    assert read({"items": [item("Job", "eval", status, creationTimestamp=T10)]}).jobs[0].start == TEN


def batch_job(id, status="SUCCEEDED", **more):
    return {"jobId": id, "jobArn": f"arn:aws:batch:eu-west-1:012345678901:job/{id}", "status": status, **more}


def test_aws_batch_retries_and_nodes(read):
    times = {"startedAt": ELEVEN, "stoppedAt": TWELVE, "attempts": [{"startedAt": TEN}]}
    (job,) = read({"jobs": [batch_job("a", nodeProperties={"numNodes": 2}, **times), batch_job("a#1", **times)]}).jobs
    assert job[:4] == ("a", "012345678901", TEN, TWELVE)
    assert {"a#0", "a#1"} <= set(job.aliases)


def test_a_runnable_job_whose_attempts_are_not_listed_may_have_run(read):
    jobs = read({"jobSummaryList": [batch_job("a", "RUNNABLE"), batch_job("b", "SUBMITTED")]}).jobs
    assert [job.never_started for job in jobs] == [False, True]


def test_a_list_of_only_running_jobs_gets_a_notice(read):
    assert "--job-status" in read({"jobSummaryList": [batch_job("a", "RUNNING")]}).notices[0]
    assert read({"jobSummaryList": [batch_job("a", "RUNNING"), batch_job("b")]}).notices == []


def test_an_array_parent_stays_while_a_child_is_missing(read):
    parent = batch_job("p", "PENDING", arrayProperties={"size": 2})
    children = [
        batch_job(f"p:{index}", "RUNNABLE", arrayProperties={"index": index}, attempts=[]) for index in range(2)
    ]
    assert [job.id for job in read({"jobs": [parent, *children]}).jobs] == ["p:0", "p:1"]
    some = read({"jobs": [parent, children[0]]}).jobs
    assert [(job.id, job.never_started) for job in some] == [("p", False), ("p:0", True)]


def test_focus_charges_fold_into_their_resource_in_utc(read):
    inventory = read(
        "ResourceId,SubAccountId,ChargePeriodStart,ChargePeriodEnd,ServiceCategory,ServiceName\n"
        f"i-1,007,{T11},{T12},Networking,VPC\nNULL,007,{T10},{T11},Other,Tax\ni-1,007,{T10},{T11},Compute,EC2\n",
        timezone="Asia/Tokyo",
    )
    assert inventory.jobs == [Job("i-1", "007", TEN, TWELVE, partition="Compute", service="EC2")]
    assert "name no resource" in inventory.notices[0]


@needs_shared
def test_real_exports():
    slurm = read_inventory(SHARED / "samples" / "sacct.json").jobs
    assert [(job.id, job.aliases, job.end is None) for job in slurm] == [
        ("1_7", ("10",), True),
        ("2_0", ("20",), False),
    ]
    focus = read_inventory(SHARED / "samples" / "focus.csv")
    assert (focus.format, len(focus.jobs)) == ("focus", 842)
