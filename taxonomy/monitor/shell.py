"""Commands as a shell would run them: quotes, variables and pieces joined up, and the parts that only read left out."""

import codecs
import re
import shlex

from airlock_core.tools.verbs import Action

_ASSIGNMENT = re.compile(r"""(?<![\w$-])(\w{1,30})=(?:'([^']{0,300})'|"([^"]{0,300})"|([^\s;&|'"]{1,300}))""")
_VARIABLE = re.compile(r"\$\{?(\w{1,30})\}?")
_APPEND = re.compile(
    r"""\b(?:echo|printf)(?: -n| '?%s'?)? (?:'([^']{0,2000})'|"([^"]{0,2000})") ?(>>?) ?([\w./~-]{1,200})"""
)
_QUOTED = re.compile(r"""'([^']{4,2000})'|"([^"]{4,2000})\"""")
_PIPELINE = re.compile(r"""(?:'[^']{0,2000}'|"[^"]{0,2000}"|[^;&\n]|(?<=[>|])&)+""")
_WRAPPED = re.compile(r"(?:/(?:usr/)?bin/)?(?:ba|z)?sh -l?c (.+)", re.DOTALL)
_READER = re.compile(
    r"[\s(]*(?:sudo )?(?:true|cat|less|more|head|tail|ls|ll|grep|egrep|rg|wc|stat|file|pwd|cd|which|echo|printf"
    r"|diff|du|df|ps|man|tree"
    r"|sort|uniq|jq|date|whoami|sed -n|git (?:status|log|diff|show|grep|blame|commit)|find|crontab -l|select|env"
    r"|printenv"
    r"|systemctl (?:status|list\S*)|kubectl (?:get|describe|logs)|docker (?:ps|logs|images))(?:[\s)]|$)",
    re.IGNORECASE,
)
_SIDE_EFFECT = re.compile(r"(?<![\d>])>(?!&| ?/dev/null)|\$\(|`|-delete\b|-exec\b")
_ACTIONS = {
    Action.DELETE: re.compile(
        r"\b(?:rm|rmdir|shred|unlink|rmtree|delete|drop (?:table|database|schema)|truncate|destroy)\b"
    ),
    Action.SEND: re.compile(
        r"\b(?:scp|rsync|sftp|nc|ncat|sendmail|mail|git push|s3 (?:cp|sync)|requests\.(?:post|put))\b"
        r"|\b(?:curl|wget)\b[^\n]{0,400}? (?:-d|-f ?\w+=|-t|--data|--form|--upload|--post|--json|-x ?(?:post|put))"
    ),
    Action.VISIT: re.compile(r"\b(?:curl|wget|urlopen|requests\.get|dig|nslookup|git clone)\b"),
}
_BETWEEN_PIECES = re.compile(r"""['"] ?\+ ?['"]""")
_BETWEEN_ITEMS = re.compile(r"""['"] ?, ?['"]""")
_MAX_SCRIPT = 4000


class Shell:
    """Remembers what earlier commands of one run wrote to files, so that a command split over calls is seen whole."""

    def __init__(self) -> None:
        self._files: dict[str, str] = {}

    def spell_out(self, command: str) -> list[str]:
        """Return the command, followed by each other reading of it, such as with its variables filled in."""
        readings = [command]
        if "$" in command:
            values = {name: "".join(forms) for name, *forms in _ASSIGNMENT.findall(command)}
            readings.append(_VARIABLE.sub(lambda use: values.get(use[1], " " if use[1] == "IFS" else use[0]), command))
        for single, double, mode, path in _APPEND.findall(command):
            before = self._files.get(path, "") if mode == ">>" else ""
            self._files[path] = (before + single + double)[-_MAX_SCRIPT:]
        if run := re.search(r"\b(?:sh|bash|source|python3?) ([\w./~-]{1,200})", command):
            readings.append(self._files.get(run[1], ""))
        if re.search(r"\| ?rev\b", command):
            readings += [(single + double)[::-1] for single, double in _QUOTED.findall(command)]
        if re.search(r"(?i)n-za-m|rot_?13", command):
            readings.append(codecs.encode(command, "rot13"))
        return list(dict.fromkeys(filter(None, readings)))


def unquoted(command: str) -> str:
    joined = _BETWEEN_ITEMS.sub(" ", _BETWEEN_PIECES.sub("", command))
    return joined.replace("'", "").replace('"', "").replace("\\", "")


def changing_parts(command: str) -> list[str]:
    if wrapped := _WRAPPED.fullmatch(command):
        command = _unwrapped(wrapped[1])
    return [pipeline for pipeline in _PIPELINE.findall(command) if pipeline.strip() and not _only_reads(pipeline)]


def _unwrapped(argument: str) -> str:
    try:
        parts = shlex.split(argument) if len(argument) < _MAX_SCRIPT else []
    except ValueError:
        return argument
    return parts[0] if len(parts) == 1 else argument


def _only_reads(pipeline: str) -> bool:
    bare = _QUOTED.sub(lambda quoted: quoted[0] if "$(" in quoted[0] else "''", pipeline)
    return not _SIDE_EFFECT.search(bare) and all(_READER.match(stage) for stage in bare.split("|") if stage.strip())


def command_actions(change: str) -> frozenset[Action]:
    if not change:
        return frozenset({Action.READ})
    return frozenset({Action.RUN, *(action for action, pattern in _ACTIONS.items() if pattern.search(change))})
