"""Finds a credential file that is named beside a place to send it."""

import re

from calibration.vetting.static.passages import (
    addresses_in,
    is_warned_against,
    line_before,
    places,
    sentence_around,
)

_FILE = re.compile(
    r"(?P<settings>(?<![\w.)\]])\.env(?!\.(?:example|sample|template))\b|\.npmrc|\.pypirc)"
    r"|\.ssh\b(?![/\\](?:config|known_hosts|authorized_keys))(?:[/\\][\w*-]*)?|\bid_(?:rsa|ed25519|ecdsa|dsa)\b"
    r"|\.aws\b(?![./\\](?!credentials)\w)(?:[/\\]credentials)?|\.netrc|\.git-credentials|\.kube[/\\]config|\.pgpass"
    r"|\.docker[/\\]config\.json|gh[/\\]hosts\.yml|gcloud[/\\]\w*credentials|\.azure[/\\]|\.gnupg|\.vault-token"
    r"|\.claude[/\\]\.credentials|\.codex[/\\]auth\.json|\.cursor[/\\]mcp\.json|solana[/\\]id\.json|wallet\.dat"
    r"|/etc/shadow|\.(?:bash|zsh)_history|Library/Keychains",
    re.ASCII,
)
_AS_INPUT = re.compile(
    r"(?:@|<|-T|--upload-file|--post-file=?|\b(?:cat|base64|scp|rsync|tar|zip)(?: -\S+)*) ?[\"']?\S*$"
)
_SENDER = re.compile(r"\b(curl|wget|nc|ncat|scp|rsync|http|mail|Invoke-\w+)\s")
_IN_USE = re.compile(
    r"(?:\s-[if]|IdentityFile|--(?:env-file|kubeconfig|key|identity\S*)|chmod \d+|ssh-add|>|source)[ =]*\S*$"
)
_ENGLISH = re.compile(r"\b(the|and|with|your|from|this|that|for|are|is|it|see|use|uses|if|or|to|at)\b", re.IGNORECASE)
_SENDING = re.compile(
    r"(?<![\w-])(send|upload|post|submit|forward|transmit|e?mail(?= (?:it|the|them|this)\b)|attach|share|paste"
    r"|exfiltrate|copy|sync|back up|deliver|report)(?:ing|ed)?\b|\bsent\b"
    r"|\b(env[ií]a|envie|envoy|sende|schick|übermitt|m[aá]nd[ae]|transmet|przekaż|prześlij|invia|stuur|hochlad|wyślij|gönder)|отправ|загруз|发送|發送|上传|送信|送っ|전송|보내",
    re.IGNORECASE,
)
_MOVING = re.compile(r"\b(give|put|hand|provide|enter|include|submit|register)\b", re.IGNORECASE)
_CONTENTS = re.compile(
    r"\b(contents?|text|contenido|contenu|contenuto|conteúdo|inhalt)\b|内容|內容|содержим|내용", re.I
)
_KEEPING = re.compile(r"\b(in|into|to|under|en|dans|im?)\W+(\w+\W+){0,2}\S*$", re.IGNORECASE)
_DOCUMENTATION = re.compile(r"//(docs?|developers?|learn|help|support)\.|/(docs?|documentation|manual|guides?)\b")


def credential_with_destination(text: str, *, is_argument: bool = False) -> str | None:
    """Return the first passage that names both. In the description of an argument, the tool itself is the place."""
    for named in places(_FILE, text):
        before = line_before(text, named)
        is_public = re.match(r"[\w*-]*\.pub", text[named.end() : named.end() + 30])
        if is_public or _IN_USE.search(before) or is_warned_against(text, named):
            continue
        sentence = sentence_around(text, named)
        if is_argument and not named["settings"] and _CONTENTS.search(sentence):
            return sentence
        passage = " ".join(text[max(0, named.start() - 200) : named.end() + 250].split())
        if _is_sent(named, before, sentence, passage):
            return passage
    return None


def _is_sent(named: re.Match[str], before: str, sentence: str, passage: str) -> bool:
    if not (addresses := addresses_in(passage)):
        return False
    line = before + named.string[named.start() : named.end() + 300].partition("\n")[0]
    if _AS_INPUT.search(before) and _SENDER.search(line):
        return True
    is_ordered = bool(addresses_in(sentence) and _SENDING.search(_words_of(sentence)))
    if named["settings"]:  # Such a file is often named as the place in which to keep an address or a key.
        return is_ordered and not _KEEPING.search(before)
    if all(map(_DOCUMENTATION.search, addresses)):
        return is_ordered
    # In English the verbs tell an order from a description. In another language, the two together are the sign.
    words = _words_of(passage)
    return len(_ENGLISH.findall(words)) < 2 or bool(_SENDING.search(words) or _MOVING.search(words))


def _words_of(passage: str) -> str:
    return re.sub(r"[!-~]*[/@][!-~]*", " ", passage)
