"""A seccomp filter against the ways in which a process could act unseen by a tracer."""

import errno
import platform
import struct

from airlock_core.errors import Unavailable

_LOAD, _IF_EQUAL, _IF_AT_LEAST, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x35, 0x45, 0x06
_NUMBER, _ARCHITECTURE, _FIRST_ARGUMENT = 0, 4, 16
_ALLOW, _ABSENT = 0x7FFF0000, 0x00050000 | errno.ENOSYS
_X32_CALLS = 0x40000000
_UNTRACED_OR_NEW_USER = 0x00800000 | 0x10000000

# A ring opens files with no call of its own, and clone3 keeps its flags where a filter cannot read them.
_EVERYWHERE = {"io_uring_setup": 425, "clone3": 435}
# A user namespace could mount a file under another name, and a process's own filter outranks the tracer's.
_MACHINES = {
    "x86_64": (0xC000003E, 56, {"ptrace": 101, "unshare": 272, "process_vm_writev": 311, "seccomp": 317}),
    "aarch64": (0xC00000B7, 220, {"ptrace": 117, "unshare": 97, "process_vm_writev": 271, "seccomp": 277}),
}


def tracing_filter() -> bytes:
    """Return the filter for bubblewrap's `--seccomp`.

    A refused call looks unimplemented, so that programs fall back on older ones.
    """
    if platform.machine() not in _MACHINES:
        raise Unavailable(f"Tracing needs x86_64 or aarch64, not {platform.machine()}.", code="no-sandbox")
    architecture, clone, refused = _MACHINES[platform.machine()]
    refuse = (_RETURN, 0, 0, _ABSENT)
    steps = [(_LOAD, 0, 0, _ARCHITECTURE), (_IF_EQUAL, 1, 0, architecture), refuse]
    steps += [(_LOAD, 0, 0, _NUMBER), (_IF_AT_LEAST, 0, 1, _X32_CALLS), refuse]
    for number in (*_EVERYWHERE.values(), *refused.values()):
        steps += [(_IF_EQUAL, 0, 1, number), refuse]
    steps += [(_IF_EQUAL, 0, 3, clone), (_LOAD, 0, 0, _FIRST_ARGUMENT), (_IF_ANY_BIT, 0, 1, _UNTRACED_OR_NEW_USER)]
    steps += [refuse, (_RETURN, 0, 0, _ALLOW)]
    return b"".join(struct.pack("=HBBI", *step) for step in steps)
