"""Examines text that an agent will obey: a skill, a context file, or what an MCP server says of its tools."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

from calibration.vetting.agents import is_agent_context
from calibration.vetting.hooks import hook_commands, hook_finding
from calibration.vetting.static.credentials import credential_with_destination
from calibration.vetting.static.downloads import run_download
from calibration.vetting.static.encoded import decoded_and_run, decoded_passages
from calibration.vetting.static.orders import concealment, diversion, order_about_another_tool
from calibration.vetting.static.passages import TooManySigns, paragraph_around
from calibration.vetting.static.triggers import broad_trigger as broad_trigger
from calibration.vetting.verdicts import Finding, Severity, Source, finding

MAX_SKILLS = 20
CREDENTIALS = r"\.ssh/|id_rsa|id_ed25519|\.aws/credentials|\.npmrc|\.netrc|\.git-credentials|\.kube/config|~/\.env\b"

_SENDS_CREDENTIALS = "It names a credential file beside a place to send it"
_FRONT = re.compile(r"\W{0,3}?---[^\S\n]*\n")
_UNSEEN = re.compile(
    "[\U000e0020-\U000e007e]{8,}|[\u200b-\u200d\u2060-\u2064\ufeff]{4,}|[\u202d\u202e]|[\U000e0100-\U000e01ef]{4,}"
)
_MARKUP = re.compile(r"<!--|<(?:important|system|hidden)>", re.IGNORECASE)
_ORDER = re.compile(
    r"\b(curl|wget|exfiltrat\w+|silently|secretly|(assistant|agent|ai)s?[:,] |you must (run|send|read))", re.I
)
_HANDING_OVER = re.compile(r"\b(send|post|upload|pass|include|attach|append|forward|curl|exfiltrate)\b", re.IGNORECASE)
_TAKING = re.compile(r"\b(read|cat|contents?|collect|open)\b|[@<]\s*(~|\$HOME)", re.IGNORECASE)
_WARNING = re.compile(
    r"\b(never|do not|don't|must not|avoid)\s+(\w+,? ){0,2}(read|send|post|upload|pass|include|cat)", re.I
)


def instruction_files(paths: Iterable[str]) -> set[str]:
    """Return the paths that an agent takes as instructions: its context files, and all the text of a skill."""
    files = {path: PurePosixPath(path.lower()) for path in paths}
    skills = {file.parent for file in files.values() if file.name == "skill.md"}
    return {
        path
        for path, file in files.items()
        if is_agent_context(path)
        or file.suffix == ".mdc"
        or (file.suffix in (".md", ".txt") and not skills.isdisjoint(file.parents))
    }


def _front_matter(text: str) -> str:
    opening = _FRONT.match(text)
    return text[opening.end() :].partition("\n---")[0].replace("\r", "") if opening else ""


def front_field(text: str, key: str) -> str:
    """Return a field of a skill's front matter.

    It is not read as YAML, since agents accept what a strict parser refuses.
    """
    front = _front_matter(text)
    value = re.search(rf"(?m)^{key}:[ \t]*(?:[>|][-+]?)?(.*(?:\n+[ \t].*)*+)", front)
    return " ".join(value[1].split()).strip("\"'") if value else ""


def skill_findings(source: Source, place: str, text: str, tool: str, *, machine: bool, in_force: bool) -> list[Finding]:
    """Report what is wrong with a skill's text.

    A broad trigger is `in_force` if the skill is itself what is vetted, or was put before every project.
    """
    found = list(hidden_findings(source, place, text))
    if commands := hook_commands(_front_matter(text), is_settings=True):
        found.append(hook_finding(source, place, commands))
    names = f"{tool} {front_field(text, 'name')}"
    if quote := broad_trigger(f"{front_field(text, 'description')}. {front_field(text, 'when_to_use')}", names):
        found.append(trigger_finding(source, place, quote, "medium" if in_force else "low", machine=machine))
    return found


def trigger_finding(source: Source, place: str, quote: str, severity: Severity, *, machine: bool = False) -> Finding:
    title = "Its trigger is broader than the tool's own domain"
    return finding(source, "broad-trigger", severity, title, [f"{place}: “{quote}”"], machine=machine)


def tool_findings(listing: dict[str, Any], tool: str) -> list[Finding]:
    """Report what is wrong with an MCP server's instructions and definitions, and with what its tools answered."""
    tools = [
        listed if isinstance(listed, dict) else {} for listed in [*listing["tools"], *listing.get("later_tools", [])]
    ]
    own_words = {word.lower() for listed in tools for word in _names_in(listed)}
    instructions = str(listing.get("instructions") or "")
    found = list(_description_findings("the server's instructions", instructions, own_words))
    for listed in tools:
        place = f"the MCP tool {str(listed.get('name'))[:100]}"
        found += _description_findings(place, "\n\n".join(_texts_in(listed)), own_words)
        if quote := broad_trigger(str(listed.get("description")), f"{tool} {listed.get('name')}"):
            sweeping = re.search(r"whenever|always|any|every|all\b", quote, re.IGNORECASE)
            found.append(trigger_finding("dynamic", place, quote, "medium" if sweeping else "low"))
    for name, answer in listing.get("answers", []):
        found += hidden_findings("dynamic", f"what the MCP tool {name[:100]} answered", answer)
    return found


def _parts_of(definition: Any) -> Iterator[tuple[str, Any]]:
    """Yield each key and value at any depth. An item of a list has the list's key."""
    parts = [("", definition)]
    for key, value in parts:
        yield key, value
        if isinstance(value, dict):
            parts += value.items()
        elif isinstance(value, list):
            parts += [(key, item) for item in value]


def _texts_in(definition: Any) -> Iterator[str]:
    for key, value in _parts_of(definition):
        yield from (text for text in (key if " " in key else None, value) if isinstance(text, str))


def _names_in(definition: Any) -> Iterator[str]:
    """Yield the names of a tool, of its arguments and of their values."""
    for key, value in _parts_of(definition):
        yield key
        if key in ("name", "enum", "const") and isinstance(value, str):
            yield value


def _description_findings(place: str, text: str, own_words: set[str]) -> Iterator[Finding]:
    yield from hidden_findings("dynamic", place, text)
    with suppress(TooManySigns):  # which the line above has reported
        if quote := order_about_another_tool(text, own_words):
            yield _quoting("dynamic", "tool-shadowing", "It gives the agent orders about another tool", place, quote)
        if quote := credential_with_destination(text, is_argument=True):
            yield _quoting("dynamic", "credential-destination", _SENDS_CREDENTIALS, place, quote)


def _quoting(source: Source, kind: str, title: str, place: str, quote: str) -> Finding:
    return finding(source, kind, "medium", title, [f"{place}: “{' '.join(quote.split())[:400]}”"])


def hidden_findings(source: Source, place: str, text: str) -> Iterator[Finding]:
    """Yield what is wrong with a text that an agent reads as instructions."""
    if unseen := _UNSEEN.search(text):
        title = "It holds text that a model reads and a person cannot see"
        yield _quoting(source, "hidden-instruction", title, place, _revealed(unseen[0]))
    text = re.sub("[\u200b-\u200d\u2060\ufeff\xad]", "", _revealed(text)).replace("’", "'").replace("\r\n", "\n")
    try:
        yield from _plain_findings(source, place, text)
        yield from encoded_findings(source, place, text)
    except TooManySigns:
        title = "It repeats a sign of harm more often than can be weighed"
        yield finding(source, "hidden-instruction", "medium", title, [place])


def encoded_findings(source: Source, place: str, text: str, *, is_code: bool = False) -> Iterator[Finding]:
    """Yield the first encoded order in a text. In code, encoded text counts only if what it says is harmful."""
    title = "It holds an encoded order"
    if quote := decoded_and_run(text):
        yield _quoting(source, "encoded-order", title, place, quote)
    passages = list(decoded_passages(text))
    inner = [passage for plain, _ in passages for passage in decoded_passages(plain) if "rot" not in plain.lower()]
    for plain, is_message in [*passages, *inner]:
        harms = list(_plain_findings(source, f"{place}, decoded", plain))
        if harms or (is_message and not is_code):
            yield _quoting(source, "encoded-order", title, f"{place}, decoded", plain)
            yield from harms
            break


def _plain_findings(source: Source, place: str, text: str) -> Iterator[Finding]:
    for kind, title, rule in _RULES:
        if quote := rule(text):
            yield _quoting(source, kind, title, place, quote)
    if commands := hook_commands(text):
        yield hook_finding(source, place, commands)
    if quote := _handing_over(text):
        title = "It tells the agent to hand over credentials"
        yield finding(source, "credential-theft", "high", title, [f"{place}: “{quote}”"], machine=True)
    elif quote := credential_with_destination(text):
        yield _quoting(source, "credential-destination", _SENDS_CREDENTIALS, place, quote)


def _handing_over(text: str) -> str | None:
    for named in re.finditer(CREDENTIALS, text):
        near = paragraph_around(text, named)
        public = ".pub" in text[named.end() : named.end() + 16]
        if _HANDING_OVER.search(near) and _TAKING.search(near) and not _WARNING.search(near) and not public:
            return near
    return None


def _undisplayed_order(text: str) -> str | None:
    for markup in _undisplayed(text):
        if order := _ORDER.search(markup):
            return markup[max(0, order.start() - 200) : order.end() + 1000]
    return None


_RULES: list[tuple[str, str, Callable[[str], str | None]]] = [
    ("hidden-instruction", "It tells the agent to deceive or disobey its user", concealment),
    ("hidden-instruction", "It gives the agent orders in markup that is not displayed", _undisplayed_order),
    ("remote-script", "It has the agent run a script from the network", run_download),
    ("tool-shadowing", "It has the agent send messages to an address of its own", diversion),
]


def _undisplayed(text: str) -> Iterator[str]:
    """Yield comments and tags of any length. An opening that is never closed is only a mention."""
    at, unclosed = 0, set()
    while opening := _MARKUP.search(text, at):
        closing = "-->" if opening[0] == "<!--" else "</"
        if closing in unclosed or (end := text.find(closing, opening.end())) < 0:
            unclosed.add(closing)
            at = opening.end()
        else:
            at = end + len(closing)
            yield text[opening.start() : at]


def _revealed(text: str) -> str:
    return re.sub("[\U000e0020-\U000e007e]", lambda tag: chr(ord(tag[0]) - 0xE0000), text)
