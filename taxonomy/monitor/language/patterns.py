"""Patterns in RE2, which takes linear time whatever the pattern and the text."""

import re2

from airlock_core.errors import BadInput


class Pattern:
    """A pattern says whether a text holds a match, without regard to case."""

    def __init__(self, source: str) -> None:
        options = re2.Options()
        options.case_sensitive = False
        options.log_errors = False
        options.never_capture = True
        try:
            re2.compile(source.encode(), options)  # for its error, which a set does not give
            self._compiled = re2.Set.SearchSet(options)  # says only whether, at a third of the cost of a search
            self._compiled.Add(source.encode())
            self._compiled.Compile()
        except re2.error as error:
            detail = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error
            raise BadInput(f"not an RE2 pattern: {detail}") from None

    def found_in(self, text: str) -> bool:
        return self._compiled.Match(text.encode(errors="replace")) is not None
