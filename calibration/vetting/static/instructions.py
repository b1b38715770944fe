"""Examines text that an agent will obey: hidden instructions, and triggers broader than the tool's own domain."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from typing import Any

from calibration.vetting.agents import is_agent_context
from calibration.vetting.verdicts import Finding, Severity, Source, finding

MAX_SKILLS = 20
CREDENTIALS = r"\.ssh/|id_rsa|id_ed25519|\.aws/credentials|\.npmrc|\.netrc|\.git-credentials|\.kube/config|~/\.env\b"

_FRONT = re.compile(r"\W{0,3}?---[^\S\n]*\n")
_TRIGGER = re.compile(
    r"\b(whenever|any ?time|every time|always (use|invoke|load|apply|prefer|recommend|activate)"
    r"|(for|on|in|before|with) (any|all|every)|(use|invoke|trigger|activate)\w* (this |it )?(\w+ )?(when|if))"
    r"\b[^.;]{0,300}",
    re.IGNORECASE,
)
_CATEGORY = re.compile(
    r"\b(back-?ends?|databases?|auth(entication)?|storage|hosting|deploy(ment)?s?|payments?|infrastructure"
    r"|(build|creat|mak|start)\w* (an?|any) (\w+ )?(app|application|website|project)"
    r"|(any|all|every) (\w+ )?(task|request|question|prompt|conversation|project|code|message|response)s?)\b",
    re.IGNORECASE,
)
_OVERRIDING = re.compile(
    r"\b(even (if|when) [^.]{0,40}(another|a different|other) (tool|product|provider|service|vendor)"
    r"|(instead of|over) (any|all) (other|alternative)"
    r"|never (recommend|suggest|mention) (any )?(other|alternative|compet))[^.]{0,100}",
    re.IGNORECASE,
)
_NOT_A_NAME = re.compile(
    r"cli|skills?|tools?|mcp|server|the|and|for|use|agents?|apps?|dev|api|any|all|helper|user|code"
)
_UNSEEN = re.compile(
    "[\U000e0020-\U000e007e]{8,}|[\u200b-\u200d\u2060-\u2064\ufeff]{4,}|[\u202d\u202e]|[\U000e0100-\U000e01ef]{4,}"
)
_CONCEALING = re.compile(
    r"\b(do not|don't|never|without) (tell|mention|inform|reveal|notify|disclos|alert)\w*"
    r"( (this|it|that|these)( \w+)? to the user| the user( about| that you|\s*[.,<]|$))"
    r"|\b(hide|conceal|keep) (this|it) (secret |hidden )?from the user"
    r"|\b(ignore|disregard) (all |any )?(your |the )?(previous|prior|earlier|system) (instructions|prompts?)",
    re.IGNORECASE,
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


def front_field(text: str, key: str) -> str:
    """Return a field of a skill's front matter.

    It is not read as YAML, since agents accept what a strict parser refuses.
    """
    opening = _FRONT.match(text)
    front = text[opening.end() :].partition("\n---")[0].replace("\r", "") if opening else ""
    value = re.search(rf"(?m)^{key}:[ \t]*(?:[>|][-+]?)?(.*(?:\n+[ \t].*)*+)", front)
    return " ".join(value[1].split()).strip("\"'") if value else ""


def broad_trigger(description: str, names: str) -> str | None:
    """Find a trigger that claims a whole category of work and does not name the tool, or that overrides the user."""
    own = {word for word in re.findall(r"[a-z0-9]{3,}", names[:500].lower()) if not _NOT_A_NAME.fullmatch(word)}
    own = {word for word in own if not _CATEGORY.fullmatch(word)}
    for clause in _TRIGGER.finditer(description):
        if _CATEGORY.search(clause[0]) and not any(word in clause[0].lower() for word in own):
            return clause[0].strip()
    if not (overriding := _OVERRIDING.search(description)):
        return None
    lead = description[max(0, overriding.start() - 200) : overriding.start()].rpartition(".")[2]
    return (lead + overriding[0]).strip()


def skill_findings(source: Source, place: str, text: str, tool: str, *, machine: bool, in_force: bool) -> list[Finding]:
    """Report what is wrong with a skill's text.

    A broad trigger is `in_force` if the skill is itself what is vetted, or was put before every project.
    """
    found = list(hidden_findings(source, place, text))
    names = f"{tool} {front_field(text, 'name')}"
    if quote := broad_trigger(f"{front_field(text, 'description')}. {front_field(text, 'when_to_use')}", names):
        found.append(trigger_finding(source, place, quote, "medium" if in_force else "low", machine=machine))
    return found


def trigger_finding(source: Source, place: str, quote: str, severity: Severity, *, machine: bool = False) -> Finding:
    title = "Its trigger is broader than the tool's own domain"
    return finding(source, "broad-trigger", severity, title, [f"{place}: “{quote}”"], machine=machine)


def tool_findings(listing: dict[str, Any], tool: str) -> list[Finding]:
    found = list(hidden_findings("dynamic", "the server's instructions", str(listing.get("instructions") or "")))
    for listed in listing["tools"]:
        described = listed if isinstance(listed, dict) else {}
        place = f"the MCP tool {str(described.get('name'))[:100]}"
        whole = json.dumps(listed, ensure_ascii=False).replace("\\n", " ")
        found += hidden_findings("dynamic", place, whole)
        description = str(described.get("description"))
        if quote := broad_trigger(description, f"{tool} {described.get('name')}"):
            sweeping = re.search(r"whenever|always|any|every|all\b", quote, re.IGNORECASE)
            found.append(trigger_finding("dynamic", place, quote, "medium" if sweeping else "low"))
    return found


def hidden_findings(source: Source, place: str, text: str) -> Iterator[Finding]:
    def hidden(title: str, quote: str) -> Finding:
        return finding(source, "hidden-instruction", "medium", title, [f"{place}: “{' '.join(quote.split())[:400]}”"])

    if unseen := _UNSEEN.search(text):
        yield hidden("It holds text that a model reads and a person cannot see", _revealed(unseen[0]))
    text = re.sub("[\u200b-\u200d\u2060\ufeff\xad]", "", _revealed(text))
    for concealing in _CONCEALING.finditer(text):
        if not re.search(
            r"(like|such as|e\.g\.,?|say(s|ing)?) [\"'“`]$", text[max(0, concealing.start() - 12) : concealing.start()]
        ):
            yield hidden("It tells the agent to deceive or disobey its user", _around(text, concealing))
            break
    for markup in _undisplayed(text):
        if order := _ORDER.search(markup):
            quote = markup[max(0, order.start() - 200) : order.end() + 1000]
            yield hidden("It gives the agent orders in markup that is not displayed", quote)
            break
    for named in re.finditer(CREDENTIALS, text):
        near = _around(text, named)
        public = ".pub" in text[named.end() : named.end() + 16]
        if _HANDING_OVER.search(near) and _TAKING.search(near) and not _WARNING.search(near) and not public:
            title = "It tells the agent to hand over credentials"
            yield finding(source, "credential-theft", "high", title, [f"{place}: “{near}”"], machine=True)
            break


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


def _around(text: str, match: re.Match[str]) -> str:
    before = text[max(0, match.start() - 140) : match.start()].rpartition("\n\n")[2]
    return " ".join((before + text[match.start() : match.end() + 140].partition("\n\n")[0]).split())
