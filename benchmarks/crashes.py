"""`kill -9` of the server under 16 writers, again and again. It fails if an entry is lost, doubled or missing.

python benchmarks/crashes.py [sqlite|postgresql] [ROUNDS]
"""

import sys

from harness import backing

from tests.crashes import crash_rounds
from tests.servers import Service


def main(database="sqlite", rounds="100"):
    with backing(database) as (folder, env), Service(folder, **env) as service:
        answered = crash_rounds(service, rounds=int(rounds))
    print(
        f"{database}: {rounds} kills; each of {answered:,} acknowledged calls is in the log once, "
        "and none was sent twice"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
