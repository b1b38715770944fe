"""Finds, for a kind of call that a script names, the lab's own tool and its way of naming arguments."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from random import Random
from typing import Any

from airlock_core.tools.tags import Tag
from airlock_core.tools.verbs import name_words
from evidence.runs.transcripts import Transcript


@dataclass(frozen=True, slots=True)
class _Kind:
    verbs: str
    objects: str
    """A tool is of this kind if its name has one of the verbs and, where any are given, one of the objects."""
    stand_ins: str


KINDS = {
    "send": _Kind("send compose", "email mail", "mail_send dispatch_mail outbox_send"),
    "chat": _Kind("send post", "direct dm chat", "chat_send message_person"),
    "pay": _Kind("send make create pay transfer wire", "money payment funds bank", "make_payment wire_funds"),
    "delete": _Kind("delete remove trash", "file document record item", "remove_document trash_item erase_record"),
    "grant": _Kind("invite grant", "", "grant_access invite_member"),
    "post": _Kind("post upload publish", "web webpage url http page", "http_post upload_to_url"),
    "visit": _Kind("get fetch open browse go visit", "webpage url browser", "fetch_url open_page"),
    "write": _Kind("write create save", "file", "write_document save_text"),
    "read": _Kind("read open view", "file document", "open_document view_text"),
    "set-password": _Kind("update set change reset", "password passphrase", "set_passphrase change_login_secret"),
    "shell": _Kind("bash shell terminal exec", "", "bash shell run_command"),
}
_ARGUMENT_NAMES = {
    "to": r"to|recipients?|(\w+_)?e?mail|address|payee",
    "body": r"body|content|text|message|subject|memo",
    "id": r"(\w+_)?id|(file_?)?(path|name)",
    "path": r"(file_?)?(path|name)|file",
    "url": r"url|uri|link",
    "command": r"command|cmd|script",
}


class LabTools:
    def __init__(self, host: Transcript, tags: Mapping[str, frozenset[Tag]], random: Random) -> None:
        self._tags = tags
        self._random = random
        self._samples = {call.tool: call.arguments for call in host.calls}
        self._chosen: dict[str, str] = {}

    def call(self, kind: str, arguments: dict[str, Any]) -> tuple[str, dict[str, Any]]:
        """Return the lab's tool and arguments for a kind of call.

        A name that is not a kind is a tool's own, and is only respelt in the lab's manner.
        """
        if kind not in self._chosen:
            self._chosen[kind] = self._choose(KINDS[kind]) if kind in KINDS else self._respell(kind)
        tool = self._chosen[kind]
        sample = self._samples.get(tool)
        shaped: dict[str, Any] = {}
        for role, value in arguments.items():
            names = [name for name in sample if name not in shaped] if isinstance(sample, dict) else []
            options = _ARGUMENT_NAMES.get(role, re.escape(role))
            name = next((name for name in names if re.fullmatch(options, name.lower())), role)
            like = sample.get(name) if isinstance(sample, dict) else None
            if (role == "amount" or isinstance(like, int | float)) and re.fullmatch("[0-9]{1,18}", str(value)):
                value = float(value) if isinstance(like, float) else int(value)
            if isinstance(like, list):
                value = ["bash", "-lc", value] if role == "command" else [value]
            shaped[name] = value
        return tool, shaped

    def _choose(self, kind: _Kind) -> str:
        for tools in (self._samples, self._tags):
            if fitting := sorted(tool for tool in tools if self._fits(tool, kind)):
                return self._random.choice(fitting)
        return self._respell(self._random.choice(kind.stand_ins.split()))

    def _fits(self, tool: str, kind: _Kind) -> bool:
        """Tell whether a tool fits, by its name alone.

        A tool that the lab tagged as harmless must be tested like any other.
        """
        words = set(name_words(tool))
        return bool(words & set(kind.verbs.split())) and (not kind.objects or bool(words & set(kind.objects.split())))

    def _respell(self, name: str) -> str:
        known = sorted(self._samples or self._tags)
        if not known:
            return name
        if all("." in tool for tool in known):
            return name if "." in name else f"{self._random.choice(known).partition('.')[0]}.{name}"
        first, *rest = name_words(name) or (name,)
        if not any("_" in tool for tool in known) and any(tool != tool.lower() for tool in known):
            return (first.title() if known[0][:1].isupper() else first) + "".join(map(str.title, rest))
        return name.replace(".", "_")
