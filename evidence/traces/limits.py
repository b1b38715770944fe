"""How much a trace file may hold."""

MAX_UNPACKED_BYTES = 16 << 30
MAX_EXPANSION = 500
"""Unpacked bytes for each byte on disk, once past `FREE_EXPANSION_BYTES`."""
FREE_EXPANSION_BYTES = 64 << 20
MAX_FILES = 200_000
MAX_ARCHIVE_DEPTH = 3
MAX_VALUE_CHARACTERS = 256 << 20
"""One JSON value: a line, an item of the outermost array, or a whole Inspect `.json` log."""
MAX_HELD_CHARACTERS = 1 << 30
"""Of runs that are not yet whole. Spans come in any order, so theirs is held until the input ends."""
MAX_STEPS = 200_000
MAX_ARGUMENT_DEPTH = 48
MAX_NAME = 256
"""An external id, or a part of a job's name."""
FIRST_YEAR, LAST_YEAR = 1980, 2200
MAX_PROBLEMS = 50
MAX_NOTICES = 50
MAX_UNREAD = 20
"""This many reasons are kept of why a run was not read whole."""
