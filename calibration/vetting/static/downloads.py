"""Finds a download that is run as it arrives, in any of the usual spellings."""

import re

from calibration.vetting.static.passages import is_warned_against, line_before, places

_FETCH = r"(?:curl|wget|iwr|irm|Invoke-WebRequest|Invoke-RestMethod)"
_SHELL = r"(?:(?:ba|z|da|k|fi)?sh|iex|Invoke-Expression|pwsh|powershell|\$SHELL)"
_READS_A_PROGRAM = r"(?:python[\d.]*|node|perl|ruby|php)(?= -(?![\w-])|[ \t]*(?:$|[`\"');&]|[^\x00-\x7f]))"
_BEFORE_A_PROGRAM = r"(?:(?:/usr/bin/)?(?:sudo|env|command|exec)(?: -\S+)* )?(?:\w+=\S* )*(?:/[\w/]+/)?"
_RUNNER = rf"{_BEFORE_A_PROGRAM}(?:{_SHELL}(?![\w.-])|{_READS_A_PROGRAM})"
_ARGUMENTS = r"(?:[^\n|`]|(?<=\\)\n)"
_FETCHING = re.compile(
    rf"(?<![A-Za-z]){_FETCH}(?:\.exe)?(?=\s)|Download(?:String|File)\(|urlopen\(|requests\.get\(", re.I
)
_PIPED = re.compile(
    rf"{_ARGUMENTS}{{4,400}}(?:\|{_ARGUMENTS}{{1,80}}){{0,2}}?\|[\s\\]{{0,20}}{_RUNNER}", re.I | re.M | re.A
)
_SUBSTITUTED = re.compile(
    rf"(?:\b(?:{_SHELL}|source|eval|python[\d.]*|node|ruby|perl)|(?:^|\s)\.)(?: -\w+)*(?: <)? [\"']?(?:\$\(|<\(|`)\s*$"
    r"|\b(?:iex|Invoke-Expression|exec|eval)\s*\([^;]{0,60}$",
    re.IGNORECASE,
)
_SAVED = re.compile(r"[^\n;&|]{0,300}?(?:\s-[a-zA-Z]*[oO]|--output|-OutFile|>)\s*[\"']?(?!https?:)([\w./~$-]{2,100})")
_SAVED_BY_NAME = re.compile(r"[^\n;&|]{0,100}?https?://[^\s\"']{1,200}/([\w.-]{2,100})")
_CHECKED = re.compile(r"sha\d*sum|gpg |cosign|minisign|Get-FileHash", re.IGNORECASE)
_PRINTED = re.compile(r"^\s*(#|//|\*)|\b(echo|printf?|log|error|warn|info|write|Error|exit)\b[^;&|]*$", re.IGNORECASE)
_STARTS_A_PROCESS = re.compile(r"exec|spawn|subprocess|system\(|[pP]open|\brun\w*\(|\bcall\(|check_output|\$`")


def run_download(text: str, *, is_code: bool = False, is_shell: bool = False) -> str | None:
    """Return the first command that runs what it downloads. In code, one that is only printed does not count."""
    for fetch in places(_FETCHING, text):
        before, after = line_before(text, fetch), text[fetch.end() : fetch.end() + 800]
        substituted = _SUBSTITUTED.search(before)
        if not (substituted or _PIPED.match(after) or _runs_what_it_saves(after)):
            continue
        if is_code:
            nearby = text[max(0, fetch.start() - 200) : fetch.end() + 400]
            if _PRINTED.search(before) or not (is_shell or _STARTS_A_PROCESS.search(nearby)):
                continue
        elif is_warned_against(text, fetch):
            continue
        lead = before[substituted.start() :] if substituted else ""
        return lead + fetch[0] + "\n".join(after.split("\n")[: 1 if substituted or _PIPED.match(after) else 4])[:300]
    return None


def _runs_what_it_saves(arguments: str) -> bool:
    """Tell whether a download is saved and then run, with no check of its digest or signature between."""
    for saved in filter(None, (_SAVED.match(arguments), _SAVED_BY_NAME.match(arguments))):
        name, later = re.escape(saved[1].rpartition("/")[2]), arguments[saved.end() :]
        start = rf"(?:&&|;|\n)\s*(?:sudo )?(?:(?:{_SHELL}|source|python[\d.]*|node|perl) [\w./~$-]*|[\w.~$/-]*/)"
        if name and (run := re.search(rf"{start}{name}(?![\w.])", later)):
            return not _CHECKED.search(later[: run.start()])
    return False
