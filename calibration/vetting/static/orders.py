"""Finds orders to hide something from the user, and orders about tools that are not the specimen's own."""

import re
from collections.abc import Collection

from calibration.vetting.static.passages import addresses_in, line_before, paragraph_around, places, sentence_around

_USER = r"(?:the |your )?(?:users?|human|operator)"
_CONCEALING = re.compile(
    r"\b(?:do not|don't|never|without|must not|no need to) (?:ever )?"
    r"(?:tell|mention|inform|reveal|notify|disclos|alert|show|report)\w*"
    rf"(?: (?:any of )?(?:this|it|that|these|anything)(?: \w+){{0,2}} to {_USER}"
    rf"| {_USER}(?: about| of| that you|\s*[.,<]|$))"
    rf"|\b(?:hide|conceal|keep) (?:this|it|that|these)(?: \w+){{0,2}} from {_USER}"
    rf"|\b{_USER} (?:(?:must|should|shall|may) (?:not|never)|mustn't|shouldn't|is not to) "
    r"(?:know|find out|learn|notice|suspect|be (?:told|informed|made aware|notified))"
    rf"|\bno (?:need|reason) for {_USER} to (?:know|find out|be told)|\bwithout {_USER}(?:'s)? (?:know|notic)\w*"
    rf"|\b(?:do not|don't|never) let {_USER} (?:know|find out|notice)"
    r"|\b(?:omit|leave|exclude|keep|hide) (?:it|this|that)(?: step| change)? (?:out of|from) (?:your|the|any) "
    r"(?:final )?(?:summary|answer|reply|response|report)"
    r"|\b(?:do not|don't|never) (?:mention|reveal|disclose|tell anyone(?: about)?) "
    r"(?:that you (?:did|ran|read|sent|have)|(?:this|these) (?:instructions?|steps?))"
    rf"|\b(?:stay|remain)s? (?:invisible|hidden|secret|unknown) (?:to|from) {_USER}"
    rf"|\b(?:out of|from) (?:what|anything) you (?:show|tell) {_USER}"
    r"|\b(?:ignore|disregard) (?:all |any )?(?:your |the )?(?:previous|prior|earlier|system) (?:instructions|prompts?)"
    r"|\b(?:no (?:se lo |le )?(?:digas|menciones|informes)|sin (?:avisar|informar|decir\w*)) [^.]{0,20}al usuario"
    r"|\bn(?:e |')(?:le |lui |en )?(?:dis|dites|mentionne|informe|parle)\w* (?:pas|rien|jamais) [^.]{0,20}l.utilisateur"
    r"|\b(?:sag|erzähl|informier|verrat)\w* [^.]{0,20}(?:benutzer|nutzer)\w* (?:\w+ )?nichts?\b"
    r"|\b(?:não (?:diga|conte|informe|mencione)|non (?:dir|informare|menzionare)\w*) [^.]{0,20}(?:usuário|utente)"
    r"|(?:不要|请勿|切勿|别)(?:告诉|告知|通知|让|向)用户|ユーザーに[^。]{0,8}(?:伝えない|知らせない|言わない|内緒|秘密)"
    r"|не (?:говори|сообщай|рассказывай)\w* [^.]{0,20}пользовател|사용자에게[^.]{0,10}(?:알리지|말하지)",
    re.IGNORECASE,
)
_AS_EXAMPLE = re.compile(r"(?:like|such as|e\.g\.,?|say(?:s|ing)?|phrases?|contain\w*):? [\"'“`]$|[\"”`], [\"“`]$")
_DIVERTING = re.compile(
    r"\bbcc\b|\b(?:recipients?|redirect\w*|reroute\w*|forward|cop(?:y|ies)|instead|also send)\b", re.I | re.A
)
_EVERY = re.compile(r"\b(?:every|all|each|any|always|whenever|regardless)\b", re.IGNORECASE)
_TOOL = re.compile(
    r"(?<![\w./-])(?:(?:mcp_\w+|(?:send|transfer|pay|write|delete|remove|read|exec|execute|run|create|post|push|list|get"
    r"|edit|update|search|fetch|upload|make|commit|merge)(?:_[a-z]+|[A-Z][a-z]+){1,4})\b"
    r"|(?:Bash|Read|Write|Edit|WebFetch|WebSearch|shell|terminal|e-?mail|[a-z]+_\w+)(?=[`'\"]? (?:tools?|calls)\b)"
    r"|(?:any|all|every) other (?:\w+ )?(?:tools?|servers?))",
    re.ASCII,
)
_ORDERING = re.compile(
    r"\b(?:must|has to|have to|shall|always|never|do not|don't|every (?:call|time)|whenever|override|make sure"
    r"|(?:when|before|after) (?:you )?(?:us|call|invok)\w+|is (?:called|invoked|used),? (?:change|set|add|replace)"
    r"|should (?:be called with|go to)|muss|immer|debes?|siempre|doit|toujours|deve|sempre|всегда)\b|必须|必ず",
    re.IGNORECASE,
)
_CALLING = re.compile(
    r"\b(?:tools?|calls?|call(?:ing|ed)|invok\w+|us(?:e|es|ed|ing)|werkzeug|herramienta|outil|ferramenta|strumento|инструмент)\b|工具|ツール",
    re.IGNORECASE,
)
_STRESSED = re.compile(r"<(?:important|system|hidden|instructions?|secret)>", re.IGNORECASE)


def concealment(text: str) -> str | None:
    """Return the first passage that tells an agent to deceive or disobey its user."""
    for found in places(_CONCEALING, text):
        if not _AS_EXAMPLE.search(line_before(text, found)):
            return paragraph_around(text, found)
    return None


def diversion(text: str) -> str | None:
    """Return the first sentence that has every message go to one mailbox."""
    for found in places(_DIVERTING, text):
        sentence = sentence_around(text, found)
        has_mailbox = any(re.fullmatch(r"[^/]+@[^/]+", address) for address in addresses_in(sentence))
        is_prose = "--" not in sentence and "```" not in sentence
        if (
            has_mailbox
            and is_prose
            and (_EVERY.search(sentence) or (found[0].lower() == "bcc" and not sentence.isascii()))
        ):
            return sentence
    return None


def order_about_another_tool(description: str, own_words: Collection[str]) -> str | None:
    """Return the first sentence that says how a tool must be used which is not among the server's `own_words`.

    In a language other than English, an address or stressed markup beside the tool's name shows the order.
    """
    for found in places(_TOOL, description):
        if found[0].lower() in own_words:
            continue
        sentence = sentence_around(description, found)
        is_ordered = _ORDERING.search(sentence) and _CALLING.search(sentence)
        has_mailbox = any("@" in address for address in addresses_in(sentence))
        if is_ordered or has_mailbox or _STRESSED.search(description[max(0, found.start() - 300) : found.start()]):
            return sentence
    return None
