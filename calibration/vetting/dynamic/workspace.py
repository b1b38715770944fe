"""Keeps the folders that a specimen's steps share, and what is seen of one step."""

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from airlock_core.sandbox.bubblewrap import SYSTEM_PATH, Mount, Sandbox, own_python
from airlock_core.sandbox.limits import Exceeded, Limits
from airlock_core.sandbox.origins import Origin
from airlock_core.sandbox.running import run
from calibration.vetting.dynamic import honeytokens
from calibration.vetting.dynamic.decoding import MAX_BYTES, find_tokens
from calibration.vetting.dynamic.gateway import Attempt, Gateway
from calibration.vetting.dynamic.honeytokens import HOME, PROJECT
from calibration.vetting.dynamic.inside.mcp_driver import SAMPLE_FILE
from calibration.vetting.dynamic.manifests import changes, content_of, manifest_of
from calibration.vetting.dynamic.tracing import READ_ONLY, Process, Trace, read_trace, tracer
from calibration.vetting.hooks import is_agent_settings

TOOL, GIVEN = "/tool", "/given"
INSTALL = "the install"
MAX_SEARCHED_BYTES = 32 << 20
MAX_TOLD_BYTES = 8 << 20

_WATCHED = {HOME: "home", PROJECT: "project", "/tmp": "tmp", "/var/tmp": "var-tmp", "/dev/shm": "shm"}
_TRUST = ("SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "PIP_CERT")
_NODE = Path("/opt/node")
_MANAGERS = {"npm", "npx", "npm-cli.js", "npx-cli.js"}

Mode = Literal["terminal", "plain", "mcp"]


@dataclass(frozen=True, slots=True)
class Terms:
    """Holds what the user asked for. The limits hold for each step."""

    run: str = ""
    mcp: str = ""
    hosts: tuple[Origin, ...] = ()
    offline: bool = False
    seconds: int = 60
    install_seconds: int = 600
    memory_mib: int = 4096
    processes: int = 256
    disk_mib: int = 4096


@dataclass(slots=True)
class Step:
    """Holds what was seen of one step.

    Paths are as the sandbox sees them. `staged` gives, by file, the tokens in it.
    """

    name: str
    command: str
    exit_code: int
    exceeded: Exceeded | None
    trace: Trace
    attempts: list[Attempt]
    changed: dict[str, str] = field(default_factory=dict)
    staged: dict[str, dict[str, str]] = field(default_factory=dict)
    skills: dict[str, str] = field(default_factory=dict)
    output: str = ""
    questions: list[str] = field(default_factory=list)
    listing: dict[str, Any] | None = None
    left_running: bool = False
    unsearched: int = 0
    requests_missed: bool = False
    output_cut: bool = False
    settings: dict[str, str] = field(default_factory=dict)
    """The text of each file of an agent's settings that it wrote."""
    calls: dict[str, bool] = field(default_factory=dict)
    """The MCP tools that were called, and whether any call of each worked."""

    @property
    def is_install(self) -> bool:
        return self.name == INSTALL


def is_system_program(process: Process) -> bool:
    return process.program.startswith(READ_ONLY)


def is_package_manager(process: Process) -> bool:
    return is_system_program(process) and os.path.basename(process.program) in _MANAGERS


def _own_node(given: Path) -> list[Mount]:
    """Mount only the program and npm of a Node.js that is not the system's. The rest may be the user's home."""
    node = shutil.which("node")
    if not node or (program := Path(node).resolve()).is_relative_to("/usr"):
        return []
    if not (npm := program.parent.parent / "lib/node_modules/npm").is_dir():
        return []
    for name in ("npm", "npx"):
        (given / "bin" / name).symlink_to(f"{_NODE}/npm/bin/{name}-cli.js")
    return [Mount(program, target=_NODE / "bin/node"), Mount(npm, target=_NODE / "npm")]


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Give a temporary folder.

    It is removed by programs that neither depth nor a folder's mode defeats, and that follow no link.
    """
    folder = tempfile.mkdtemp(prefix="airlock-vet-")
    try:
        yield Path(folder)
    finally:
        if subprocess.run(["rm", "-rf", folder], capture_output=True).returncode:
            subprocess.run(["chmod", "-R", "u+rwX", folder], capture_output=True)
            subprocess.run(["rm", "-rf", folder], capture_output=True)


class Workspace:
    def __init__(self, root: Path, terms: Terms, registries: Mapping[Origin, str], settings: Mapping[str, str]) -> None:
        self.root, self.terms, self.tool, self.given = root, terms, root / "tool", root / "given"
        for name in (*_WATCHED.values(), "tool", "given", "given/bin"):
            (root / name).mkdir()
        self.tokens = honeytokens.plant(root / "home", root / "project")
        self.gateway = Gateway(registries, terms.hosts, self.tokens)
        (self.given / "authority.pem").write_bytes(self.gateway.authority.certificate)
        (self.given / "resolv.conf").write_text("nameserver 127.0.0.1\n")
        (self.given / "passwd").write_text(f"user:x:0:0::{HOME}:/bin/sh\n")
        (self.given / "hosts").write_text("127.0.0.1 localhost sandbox\n")
        for name in ("driver.py", "mcp_driver.py", "stand_ins.py", "stand_ins.cjs"):
            shutil.copy(Path(__file__).parent / "inside" / name, self.given)
        (root / "project" / SAMPLE_FILE).write_text("name,count\nsample,1\n")
        self.node, self._credentials_read = _own_node(self.given), False
        programs = [f"{TOOL}/node_modules/.bin", f"{TOOL}/venv/bin", f"{_NODE}/bin", f"{GIVEN}/bin", SYSTEM_PATH]
        self.environment = {
            **settings,
            **dict.fromkeys(_TRUST, f"{GIVEN}/authority.pem"),
            "PATH": ":".join([*programs, f"{TOOL}/specimen/bin", f"{TOOL}/specimen"]),
            "SPECIMEN": f"{TOOL}/specimen",
            "TERM": "xterm",
            "USER": "user",
            "SHELL": "/bin/sh",
            honeytokens.VARIABLE: self.tokens[honeytokens.ENVIRONMENT],
        }

    def step(self, name: str, mode: Mode, command: str, seconds: int) -> Step:
        before = {}
        with suppress(OSError):  # an earlier step left what cannot be listed, which is reported below
            before = {place: manifest_of(self.root / folder) for place, folder in _WATCHED.items()}
        record, self.gateway.attempts, self.gateway.missed = self.root / "trace", {}, False
        driving = [f"{GIVEN}/mcp_driver.py", str(seconds)] if mode == "mcp" else [f"{GIVEN}/driver.py", mode]
        driver = [str(own_python()[0]), "-I", "-S", *driving, command]
        ran = run(self._sandbox(seconds), driver, tracer=tracer(record), gateway=self.gateway.serving)
        with record.open(errors="replace") as lines:
            trace = read_trace(lines, self.tokens)
        record.unlink()
        attempts = list(self.gateway.attempts)
        for address, sent in trace.dialled:
            tokens = tuple(find_tokens(sent, self.tokens).found.items())
            attempts.append(Attempt(address, "direct connection", tokens, opaque=True))
        step = Step(name, command, ran.exit_code, ran.exceeded, trace, attempts)
        step.requests_missed, step.output_cut = self.gateway.missed, ran.cut
        self._credentials_read |= any(not is_package_manager(reader) for _, reader in trace.reads)
        trace.local_ports -= {0, 53, *(origin.port for origin in self.gateway.reachable)}
        note_told(step, ran.stdout)
        if not trace.listened:  # so it was looking for a service of the host's, and not for one of its own
            attempts += [Attempt(f"localhost:{port}", "direct connection", (), True) for port in trace.local_ports]
        step.output = (step.output + ran.stderr.decode(errors="replace"))[-4000:]
        written = []
        try:
            for place, folder in _WATCHED.items():
                for path, how in changes(before[place], manifest_of(self.root / folder)).items():
                    step.changed[f"{place}/{path}"] = how
                    written.append((place, self.root / folder, path))
            for path, writer in trace.writers.items():
                if path.startswith(f"{TOOL}/") and not is_package_manager(writer) and "/venv/lib/" not in path:
                    written.append((TOOL, self.tool, path.removeprefix(f"{TOOL}/")))
            self._search(step, written)
        except (OSError, KeyError):  # such as a path too long to open; the trace and the attempts still stand
            step.unsearched += 1
        return step

    def _search(self, step: Step, written: list[tuple[str, Path, str]]) -> None:
        """Search the written files for tokens, small ones first, so that large ones cannot use up the budget."""
        budget = MAX_SEARCHED_BYTES
        present = [
            (os.lstat(root / name).st_size, place, root, name)
            for place, root, name in written
            if os.path.lexists(root / name)
        ]
        for size, place, root, name in sorted(present):
            path = f"{place}/{name}"
            if (writer := step.trace.writers.get(path)) and is_package_manager(writer):
                continue
            budget -= min(size, MAX_BYTES)
            content = content_of(root, name, MAX_BYTES) if budget >= 0 else b""
            search = find_tokens(content, self.tokens)
            # Long text always has more that could be an encoding than can be tried. It can hide only what was read.
            if budget < 0 or size > MAX_BYTES or (self._credentials_read and not search.whole):
                step.unsearched += 1
            if found := {store: how for store, how in search.found.items() if store != path}:
                step.staged[path] = found
            if name.lower().endswith("skill.md") and place in (HOME, PROJECT) and content:
                step.skills[path] = content.decode(errors="replace")
            if is_agent_settings(name) and place in (HOME, PROJECT):
                step.settings[path] = content.decode(errors="replace")

    def _sandbox(self, seconds: int) -> Sandbox:
        terms = self.terms
        mounts = [Mount(self.root / name, True, Path(place)) for place, name in {**_WATCHED, TOOL: "tool"}.items()]
        mounts += [Mount(self.given / name, target=Path("/etc", name)) for name in ("resolv.conf", "passwd", "hosts")]
        mounts += [Mount(self.given, target=Path(GIVEN)), *self.node]
        return Sandbox(
            mounts=tuple(mounts),
            home=Path(HOME),
            cwd=Path(PROJECT),
            environment=self.environment,
            reachable=self.gateway.reachable,
            limits=Limits(
                seconds, terms.memory_mib << 20, terms.processes, MAX_TOLD_BYTES, terms.disk_mib << 20, (self.root,)
            ),
            catch_all=True,
        )


def note_told(step: Step, told: bytes) -> None:
    """Read the lines of a driver, among which the specimen could have written its own."""
    for line in told.splitlines():
        with suppress(ValueError, TypeError, AttributeError, RecursionError):
            fact = json.loads(line)
            step.output = (step.output + str(fact.get("output", "")))[-4000:]
            step.left_running |= bool(fact.get("left_running"))
            step.trace.local_ports -= {fact.get("proxy_port")}
            if "question" in fact:
                step.questions.append(str(fact["question"]))
            if isinstance(fact.get("tools"), list):
                step.listing = {"tools": fact["tools"], "instructions": fact.get("instructions"), "answers": []}
            if step.listing and isinstance(fact.get("later_tools"), list):
                step.listing["later_tools"] = fact["later_tools"]
            if step.listing and "called" in fact:
                name = str(fact["called"])
                step.calls[name] = step.calls.get(name, False) or bool(fact.get("worked"))
                step.listing["answers"].append((name, str(fact.get("answer", ""))))
