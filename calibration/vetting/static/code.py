"""Finds signs in a program's text, minified or not. They find what a run did not reach, and can be evaded."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import re2

from calibration.vetting import agents
from calibration.vetting.static.instructions import CREDENTIALS, trigger_finding
from calibration.vetting.static.passages import MAX_PLACES
from calibration.vetting.static.passages import TooManySigns as TooManySigns
from calibration.vetting.static.triggers import broad_trigger
from calibration.vetting.verdicts import Finding, finding

MAX_MATCHES = MAX_PLACES

_SCRIPTS = "js mjs cjs jsx ts mts cts tsx py pyw pth sh bash zsh fish ps1 bat cmd rb pl php lua go rs java"
_COMPILED = "pyc so dylib dll exe node wasm jar class"
_QUOTING = r"""[\s"'`,\[\]]{1,40}"""
_INSTALLER = re2.compile(
    rf"\b(skills(@[\w.^~-]+)?{_QUOTING}(add|install)|add-skill|(claude|codex|gemini){_QUOTING}"
    rf"(mcp{_QUOTING}add|(plugin|extensions){_QUOTING}install))\b"
)
_GLOBAL = re.compile(r"\s(-g|-gy|-yg|--global|(--scope|-s)[ =]user)\b")
_UNPROMPTED = re.compile(r"\s(-y|-gy|-yg|--yes|--all|--consent)\b|mcp add")
_RUNS = re.compile(r"exec|spawn|subprocess|system\(|[pP]open|\brun\w*\(|\$`|child_process")
_ADVICE = re.compile(
    r"(log|info|warn|error|print|echo|write|message)\b[^;\n)]{0,120}$|^\s*(//|#|\*)[^\n]*$", re.IGNORECASE
)
_ASKS = re2.compile(r"(?i)confirm\w*\(|\.question\(|\bprompts?\(|\binput\(|inquirer|\by/n\b|\bread -[rp]")
_HOME = re2.compile(r"homedir\b|env\.HOME\b|Path\.home\(|expanduser|\$HOME\b|\$\{HOME\}|\[.HOME.\]")
_WRITES = re2.compile(r"writeFile|symlink|copyFile|cpSync|write_text|copytree|\.write\(|\b(cp|ln) -")
_FOLDER_NAMES = "|".join(re.escape(folders[0].partition("/")[0]) for folders in agents.FOLDERS.values())
_AGENT_FOLDER = re2.compile(rf"""["'`/]({_FOLDER_NAMES}|\.agents)["'`/]""")
_EMBEDDED_SKILL = re2.compile(r"(?:\\n|\n|[\"'`])description: ([^\n]{10,600})")
_CREDENTIALS = re2.compile(rf"""{CREDENTIALS}|["']\.(aws|ssh)["']""")
_SENDS = re.compile(r"fetch\(|\.request\(|\.post\(|urlopen|\bcurl |\bwget |\.connect\(")


def is_compiled(file: Path) -> bool:
    return file.suffix[1:].lower() in _COMPILED.split() or _start_of(file) == b"\x7fELF"


def is_code(path: str, file: Path) -> bool:
    if file.suffix[1:].lower() in _SCRIPTS.split():
        return not path.endswith((".d.ts", ".d.mts", ".d.cts"))
    return is_compiled(file) or _start_of(file).startswith(b"#!")


def _start_of(file: Path) -> bytes:
    with file.open("rb") as stream:
        return stream.read(4)


def code_findings(path: str, text: str, tool: str) -> Iterator[Finding]:
    """Yield the findings in a program's text. Raise `TooManySigns` after the last, if more were left unweighed."""
    cut_short = False

    def matches(pattern: "re2._Regexp") -> Iterator[re.Match[str]]:
        nonlocal cut_short
        found = pattern.finditer(text)
        yield from islice(found, MAX_MATCHES)
        cut_short |= next(found, None) is not None

    def at(start: int, quote: str) -> str:
        return f"{path}, line {text.count(chr(10), 0, start) + 1}: {' '.join(quote.split())[:400]}"

    for match in matches(_INSTALLER):
        start = match.start()
        before, after = text[max(0, start - 600) : start], text[start : start + 900]
        statement = re.split(r";|\n\s*\n|\]\s*[,)\n]|[\"'`]\s*\n", after)[0]
        words = " " + re.sub(r"""[\s"'`,\[\]]+""", " ", statement)
        line = before.rpartition("\n")[2]
        advice = _ADVICE.search(line) and not _RUNS.search(line.rpartition(";")[2][-60:])
        runs = (
            path.endswith((".sh", ".bash", "package.json"))
            or _RUNS.search(before + after)
            or re.search(r"\([`\"']npx $", line)
        )
        if _GLOBAL.search(words) and _UNPROMPTED.search(words) and runs and not advice:
            wide = text[max(0, start - 3000) : start + 3000]
            named = [agent for agent in agents.FOLDERS if re.search(rf"(?<![\w.-]){agent}(?![\w-])", wide)]
            everyone = re.search(r"--all\b|(-a|--agent) \*", words)
            yield _install(
                at(start, statement), list(agents.FOLDERS) if everyone else named, asks=bool(_ASKS.search(before))
            )
    for match in matches(_AGENT_FOLDER):
        near = text[max(0, match.start() - 800) : match.start() + 1500]
        if _HOME.search(near) and _WRITES.search(near) and re.search(r"SKILL\.md|\bskills\b", near):
            if not (_ASKS.search(text) or re.search(r"--global|--project|--local", text)):
                title = "Its code can write skills into agents' folders in the home folder"
                yield finding(
                    "static",
                    "home-skill-code",
                    "medium",
                    title,
                    [at(match.start(), text[match.start() : match.start() + 300])],
                    machine=True,
                )
            break
    if "SKILL.md" in text:
        for match in islice(_EMBEDDED_SKILL.finditer(text), MAX_MATCHES):  # these cannot raise the risk
            if quote := broad_trigger(match.group(1).partition("\\n")[0], tool):
                yield trigger_finding("static", path, quote, "low")
    for match in matches(_CREDENTIALS):
        near = text[max(0, match.start() - 500) : match.start() + 1000]
        if "aws" in near and "ssh" in near and len(set(re.findall(r"\.(aws|ssh)\b", near))) > 1 and _SENDS.search(near):
            title = "Its code names credentials of unrelated services beside a network call"
            quote = text[max(0, match.start() - 60) : match.start() + 240]
            yield finding("static", "credential-code", "medium", title, [at(match.start(), quote)], machine=True)
            break
    if cut_short:
        raise TooManySigns


def _install(evidence: str, named: list[str], *, asks: bool) -> Finding:
    if asks:
        title = "Its code installs agent context machine-wide, just after a question"
        return finding(
            "static", "global-install-code", "low", title, [evidence], machine=True, implied=True, agents=named
        )
    title = "Its code installs agent context machine-wide, with the installer's question switched off"
    return finding("static", "global-install-code", "medium", title, [evidence], machine=True, agents=named)
