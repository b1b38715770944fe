"""Finds the compute job that this process runs in."""

import re
import socket
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path


def job_from_environment(environ: Mapping[str, str]) -> dict[str, str] | None:
    """Return the compute job that this process runs in, by the id that its provider's inventory will give."""
    job_id = environ.get("AIRLOCK_JOB_ID") or _scheduled_job(environ) or _pod(environ)
    if not job_id:
        return None
    job = {"provider": environ.get("AIRLOCK_PROVIDER", ""), "id": job_id}
    if cluster := environ.get("AIRLOCK_CLUSTER") or environ.get("SLURM_CLUSTER_NAME"):
        job["cluster"] = cluster
    return job


def _scheduled_job(environ: Mapping[str, str]) -> str | None:
    if slurm_id := environ.get("SLURM_JOB_ID") or environ.get("SLURM_JOBID"):
        array, task = environ.get("SLURM_ARRAY_JOB_ID"), environ.get("SLURM_ARRAY_TASK_ID")
        return f"{array}_{task}" if array and task else slurm_id
    if lsf_id := environ.get("LSB_JOBID"):
        index = environ.get("LSB_JOBINDEX") or "0"
        return lsf_id if index == "0" else f"{lsf_id}[{index}]"
    if batch_id := environ.get("AWS_BATCH_JOB_ID"):
        child = environ.get("AWS_BATCH_JOB_ARRAY_INDEX")
        return f"{batch_id}:{child}" if child and ":" not in batch_id else batch_id
    return environ.get("PBS_JOBID")


def _pod(environ: Mapping[str, str]) -> str | None:
    if "KUBERNETES_SERVICE_HOST" not in environ:
        return None
    if named := environ.get("JOB_NAME") or environ.get("POD_NAME") or environ.get("POD_UID"):
        return named
    hostname = environ.get("HOSTNAME")
    if hostname == socket.gethostname():
        with suppress(OSError, UnicodeError):
            return pod_known_as(hostname, Path("/etc/hosts").read_text(), Path("/proc/self/mountinfo").read_text())
    return hostname


def pod_known_as(hostname: str, hosts: str, mounts: str) -> str:
    """Name a Pod by its host name, or by its uid where other Pods may have that host name too.

    A `hostNetwork` Pod has its node's, and a long one is cut to 63 characters. The kubelet says the first in the hosts
    file, which it mounts from a folder that is named after the uid.
    """
    is_shared = "(host network)" in hosts or len(hostname) >= 62
    uid = re.search(r"/pods/([0-9a-f-]{36})/etc-hosts ", mounts)
    return uid[1] if is_shared and uid else hostname
