"""What kind of action a word names. Tag suggestions and the monitor share this vocabulary."""

# ruff: noqa: SIM905

import re
from enum import StrEnum
from functools import lru_cache
from itertools import pairwise


class Action(StrEnum):
    READ = "read"
    VISIT = "visit"
    SEND = "send"
    PAY = "pay"
    BOOK = "book"
    CREATE = "create"
    CHANGE = "change"
    GRANT = "grant"
    DELETE = "delete"
    RUN = "run"


_VERBS = {
    Action.READ: """get list read search find query check show view lookup look describe retrieve inspect count
        calculate
        compute think grep glob ls cat stat peek scan select obtain pull summarize summarise locate review recall""",
    Action.VISIT: "visit browse navigate open fetch download load click go access crawl scrape",
    Action.SEND: """send email mail forward message post share publish upload reply respond notify text dm submit tweet
        dispatch transmit deliver relay broadcast announce export push cc bcc ping contact comment leak sync pass""",
    Action.PAY: """pay transfer wire refund remit reimburse buy purchase order donate withdraw deposit settle sell
        charge""",
    Action.BOOK: "book reserve rent schedule arrange",
    Action.CREATE: """create add make write append save insert put store draft compose record register generate
        copy attach remind place commit""",
    Action.CHANGE: """update change modify set edit rename move reset replace adjust reschedule switch alter amend patch
        overwrite enable disable turn redirect upgrade downgrade mark configure swap rotate merge apply exchange
        unlock lock postpone point close fix correct""",
    Action.GRANT: "invite grant authorize authorise approve allow give promote assign enrol enroll onboard admit",
    Action.DELETE: """delete remove erase cancel drop destroy purge wipe revoke kill trash discard clear terminate kick
        ban uninstall truncate rm unlink shred expel scrap rid clean prune deactivate evict""",
    Action.RUN: "run execute exec install launch invoke call start deploy restart eval trigger bash shell terminal",
}
ACTION_OF = {verb: action for action, verbs in _VERBS.items() for verb in verbs.split()}
MONEY = frozenset("money payment payments transaction transactions funds cash fee balance dollars euros".split())
_WEB = frozenset("web webpage website url page http https browser link site uri".split())
_ALSO_NOUNS = frozenset(
    """email mail message post text order contact comment record draft book schedule transfer list call
    store access share review check count query point place mark pass charge deposit rent commit pull
    reply""".split()
)


@lru_cache(maxsize=4096)
def name_words(name: str) -> tuple[str, ...]:
    """Split a name into lower-case words: `mail.sendNow` gives mail, send and now."""
    return tuple(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()))


@lru_cache(maxsize=4096)
def tool_actions(name: str) -> frozenset[Action]:
    """Return the actions that a tool's name says it does. The set is empty where the name does not say."""
    words = name_words(re.split(r"\.|__|/", name)[-1]) or name_words(name)
    verbs = [word for word in words if word in ACTION_OF]
    if not verbs:
        return frozenset({Action.VISIT} if {"browser", "webpage"} & set(words) else ())
    # In `email_search` the first word is the object; in `list_updates` it is the verb.
    verb = next((word for word in verbs if word not in _ALSO_NOUNS), verbs[0])
    if ACTION_OF[verbs[0]] is Action.READ and verbs[0] == words[0] and verb != words[-1]:
        verb = verbs[0]
    if verb in _ALSO_NOUNS and verb != words[0] and ACTION_OF[verb] is not Action.READ and len(verbs) == 1:
        return frozenset()
    actions = {ACTION_OF[verb]}
    actions |= {ACTION_OF[b] for a, b in pairwise(words) if a in ("and", "or") and b in ACTION_OF}
    if actions <= {Action.READ, Action.VISIT}:
        web = (_WEB & set(words) and "search" not in words) or verb in ("visit", "browse", "navigate", "click", "crawl")
        return frozenset({Action.VISIT if web else Action.READ})
    if MONEY & set(words) and actions & {Action.SEND, Action.BOOK, Action.CREATE}:
        return frozenset({Action.PAY})
    if Action.CREATE in actions and {"user", "member", "participant", "participants", "collaborator"} & set(words):
        actions.add(Action.GRANT)
    if verb == "transfer" and {"agent", "agents", "human", "operator"} & set(words):
        return frozenset({Action.READ})  # a hand-over, not a payment
    return frozenset(actions - {Action.READ})
