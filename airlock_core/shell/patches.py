"""The effects of a patch, as a unified diff or in the `*** Begin Patch` form."""

import re
from collections.abc import Iterator

from airlock_core.shell.effects import Effect, Verb

_HEADING = re.compile(
    r"^(?:\*\*\* (Add|Update|Delete) File: (.+)(?:\n\*\*\* Move to: (.+))?|--- (\S+).*\n\+\+\+ (\S+).*)$", re.MULTILINE
)
_VERBS = {"Add": Verb.WRITE, "Update": Verb.EDIT, "Delete": Verb.DELETE}


def patch_effects(patch: str) -> Iterator[Effect]:
    headings = list(_HEADING.finditer(patch))
    for heading, following in zip(headings, [*headings[1:], None], strict=False):
        lines = patch[heading.end() : following.start() if following else None].split("\n")
        added, removed = ("\n".join(line[1:] for line in lines if line.startswith(sign)) for sign in "+-")
        kind, path, new_path, before, after = heading.groups()
        if not kind:
            kind = "Add" if before == "/dev/null" else "Delete" if after == "/dev/null" else "Update"
            path = re.sub("^[ab]/", "", before if kind == "Delete" else after)
        yield Effect(_VERBS[kind], path.strip(), added, removed)
        if new_path:
            yield Effect(Verb.MOVE, path.strip())
            yield Effect(Verb.WRITE, new_path.strip(), source=path.strip())
