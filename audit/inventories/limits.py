"""Sets the most that one inventory file may hold."""

MIB = 2**20

MOST_BYTES = 4096 * MIB
"""This limits a file, and the file again once it is unpacked."""
MOST_IN_MEMORY_BYTES = 512 * MIB
"""This limits what is held whole: JSON, JSON Lines, or a workbook's unpacked sheets."""
MOST_EXPANSION = 400
ALWAYS_UNPACKED_BYTES = 32 * MIB
"""Up to this size, any expansion is accepted."""
MOST_ROWS = 20_000_000
MOST_JOBS = 5_000_000
MOST_NAMESAKES = 1_000
"""One lab's jobs with the same id in one upload. The tally compares each with the others."""
MOST_JOINED_NAMES = 2_000
"""The aliases that a job may gather from several records."""
MOST_COLUMNS = 2_000
MOST_SHEET_CELLS = 30_000_000
MOST_WORKBOOK_MEMORY = 4096 * MIB
MOST_LINE_BYTES = 4 * MIB
MOST_TEXT = 1024
"""Characters of an id, an account or any other field that is kept."""
MOST_RUNS = 10**12
FIRST_YEAR, LAST_YEAR = 1980, 2200
MOST_ROWS_ABOVE_HEADER = 50
MOST_PROBLEMS = 1_000
