"""Running one command in a sandbox."""

import asyncio
import json
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, AsyncExitStack, ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from airlock_core.sandbox.bubblewrap import SYSTEM_PATH, Mount, Sandbox, arguments, own_python
from airlock_core.sandbox.limits import Finished, run_limited
from airlock_core.sandbox.origins import is_loopback
from airlock_core.sandbox.proxy import AllowListProxy
from airlock_core.sandbox.system_calls import tracing_filter

_INSIDE = Path("/run/airlock")
_THREADS_A_PROCESS = 16


def run(
    sandbox: Sandbox,
    command: Sequence[str],
    *,
    capture: bool = True,
    stdin: bytes = b"",
    on_refusal: Callable[[str], None] | None = None,
    tracer: Sequence[str] = (),
    gateway: Callable[[Path], AbstractContextManager[object]] | None = None,
) -> Finished:
    """Run a command in the sandbox.

    Nothing that the command started outlives this call. Exit code 127 means that the command is not there inside.

    `on_refusal` hears of each address that the proxy turned away, and gives even a sandbox with nothing reachable a
    proxy. `tracer` is a prefix that runs outside, such as strace; the calls that would evade it are refused. `gateway`
    serves the Unix socket that it is given, in the proxy's place.
    """
    python, python_mounts = own_python()
    proxied = bool(sandbox.reachable or on_refusal or gateway)
    plan = {
        "command": list(command),
        "environment": {"PATH": SYSTEM_PATH, "HOME": str(sandbox.home), "LANG": "C.UTF-8", **sandbox.environment},
        "proxy_socket": str(_INSIDE / "proxy") if proxied else None,
        "local": sorted({(origin.host, origin.port) for origin in sandbox.reachable if is_loopback(origin.host)}),
        "catch_all": sandbox.catch_all,
        "tasks": sandbox.limits.processes and sandbox.limits.processes * _THREADS_A_PROCESS if tracer else None,
        "file_bytes": sandbox.limits.disk_bytes,
    }
    # Not under TMPDIR, which may be long or inside a mount: a socket's path holds about 100 bytes.
    with tempfile.TemporaryDirectory(prefix="airlock-", dir="/tmp") as name, ExitStack() as stack:
        folder = Path(name)
        (folder / "plan.json").write_text(json.dumps(plan))
        (folder / "inside.py").write_bytes(Path(__file__).with_name("inside.py").read_bytes())
        mounts = (*python_mounts, *sandbox.mounts, Mount(folder, target=_INSIDE))
        first = [str(python), "-I", "-S", str(_INSIDE / "inside.py"), str(_INSIDE / "plan.json")]
        program, *options = arguments(replace(sandbox, mounts=mounts))
        passed = []
        if tracer:
            (folder / "filter").write_bytes(tracing_filter())
            passed = [stack.enter_context((folder / "filter").open("rb")).fileno()]
            options = ["--seccomp", str(passed[0]), *options]
        if gateway:
            stack.enter_context(gateway(folder / "proxy"))
        elif proxied:
            proxy = AllowListProxy(sandbox.reachable, on_refusal or (lambda _: None))
            stack.enter_context(_serving(proxy, folder / "proxy"))
        whole, environment = [*tracer, program, *options, *first], {"PATH": SYSTEM_PATH}
        return run_limited(
            whole, sandbox.limits, environment=environment, capture=capture, stdin=stdin, pass_fds=passed
        )


@contextmanager
def _serving(proxy: AllowListProxy, path: Path) -> Iterator[None]:
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    stack = AsyncExitStack()
    try:
        asyncio.run_coroutine_threadsafe(stack.enter_async_context(proxy.on_socket(path)), loop).result()
        yield
    finally:
        asyncio.run_coroutine_threadsafe(stack.aclose(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
