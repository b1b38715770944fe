"""Runs a plan as the child process. It is run as a script, and speaks JSON lines: `child.py FOLDER_OF_QUICKJS`.

The engine is given no function of the host. A tool call is a line that the parent reads, checks and answers.
"""

import json
import os
import resource
import sys
import time

TYPE_CHECKING = False  # Importing `typing` would add to the start of every plan.
if TYPE_CHECKING:
    from typing import Any


def start(engine: "Any", order: "dict[str, Any]") -> "Any":
    """Start the plan in an engine, and return the function that takes answers and gives its next calls."""
    given = [engine.parse_json(json.dumps(order[name])) for name in ("library", "tools", "program")]
    return engine.eval(order["prelude"])(*given, *map(engine.eval, order["supplements"]))


def main() -> None:
    os.environ["TZ"] = "UTC0"  # A plan's dates must not depend on the machine that runs it.
    time.tzset()
    sys.path.append(sys.argv[1])
    import _quickjs

    order = json.loads(sys.stdin.readline())
    for limit, most in (
        (resource.RLIMIT_CPU, order["seconds"]),
        (resource.RLIMIT_CORE, 0),
        (resource.RLIMIT_FSIZE, 0),
        (resource.RLIMIT_NOFILE, 0),
        (resource.RLIMIT_NPROC, 0),
    ):
        resource.setrlimit(limit, (most, most))
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_AS, (order["memory"] * 8, order["memory"] * 8))
    engine = _quickjs.Context()
    engine.set_memory_limit(order["memory"])
    engine.set_max_stack_size(1 << 20)
    try:
        exchange = start(engine, order)
        while True:
            while engine.execute_pending_job():
                pass
            sys.stdout.buffer.write(exchange("").encode() + b"\n")
            sys.stdout.flush()
            if not (answer := sys.stdin.readline()):
                return
            exchange(answer)
    except (_quickjs.JSException, MemoryError) as error:
        said = str(error).partition("\n")[0][:2000]
        print(json.dumps({"calls": [], "ending": {"error": said or "out of memory"}}), flush=True)


if __name__ == "__main__":
    main()
