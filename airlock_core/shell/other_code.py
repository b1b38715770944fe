"""The effects of a one-line program in JavaScript, Ruby, Perl or PHP, where it names a file outright."""

import re
from collections.abc import Iterator

from airlock_core.shell.effects import Effect, Verb

_CALL_ON_A_TEXT = re.compile(r"""\b(\w{2,24}) ?\(? ?["'`]([\w./~*-]{1,300})["'`]""")
_VERBS = {
    **dict.fromkeys(("unlink", "rm", "rmdir", "rm_f", "rm_r", "rm_rf", "File.delete"), Verb.DELETE),
    **dict.fromkeys(("writeFile", "file_put_contents", "truncate", "File.write"), Verb.WRITE),
    **dict.fromkeys(("readFile", "file_get_contents", "File.read"), Verb.READ),
    **dict.fromkeys(("rename", "mv"), Verb.MOVE),
    "appendFile": Verb.APPEND,
    "mkdir": Verb.MAKE_FOLDER,
}


def effects_in_code(code: str) -> Iterator[Effect]:
    """Yield an effect for each known function that is called on a path. The code stands for the text that it writes."""
    for call in _CALL_ON_A_TEXT.finditer(code):
        name = call[1].removesuffix("Sync")
        if code.endswith("File.", 0, call.start()):
            name = f"File.{name}" if f"File.{name}" in _VERBS else name
        if verb := _VERBS.get(name):
            yield Effect(verb, call[2], code if verb in (Verb.WRITE, Verb.APPEND) else "")
