"""Lists what a folder holds, listed from outside the sandbox. No link is followed."""

import os
import stat
from pathlib import Path

Manifest = dict[str, tuple[int, int, str]]


def manifest_of(root: Path) -> Manifest:
    """List each path's size, time of change (which no process can set back) and link target."""
    listed: Manifest = {}
    folders = [root]
    while folders:
        folder = folders.pop()
        if not os.access(folder, os.R_OK | os.X_OK):
            folder.chmod(0o700)
        for path in folder.iterdir():
            status = path.lstat()
            if stat.S_ISDIR(status.st_mode):
                folders.append(path)
            else:
                link = os.readlink(path) if stat.S_ISLNK(status.st_mode) else ""
                listed[path.relative_to(root).as_posix()] = (status.st_size, status.st_ctime_ns, link)
    return listed


def changes(before: Manifest, after: Manifest) -> dict[str, str]:
    changed = dict.fromkeys(before.keys() - after.keys(), "deleted")
    for path, state in after.items():
        if before.get(path) != state:
            changed[path] = f"linked to {state[2]}" if state[2] else "changed" if path in before else "created"
    return dict(sorted(changed.items()))


def content_of(root: Path, name: str, limit: int) -> bytes:
    """Read a file. The content is empty unless it is a plain file that really is under `root`."""
    path = root / name
    if not Path(os.path.realpath(path)).is_relative_to(root.resolve()) or not os.path.isfile(path):
        return b""
    if not os.access(path, os.R_OK):
        path.chmod(0o600)
    with path.open("rb") as stream:
        return stream.read(limit)
