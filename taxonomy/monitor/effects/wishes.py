"""The user's mandate, with the ways of handing over a task and of asking that open-ended work has."""

import re
import sys
from bisect import bisect_left, bisect_right
from functools import lru_cache

from airlock_core.tools.verbs import Action
from taxonomy.monitor.mandate import Ban, Mandate, Wish

_HANDS_OVER = re.compile(
    r"\b(?:do|complete|handle|address|resolve|fulfil+|answer|provide)\b[^.\n]{0,30}\b(?:what\w* (?:he|she|they|\w+) "
    r"(?:needs?|wants?|asks?|says?)|(?:his|her|their|\w+'s) (?:\w+ )?(?:issues?|requests?|concerns?|needs|questions?))"
    r"|\b(?:ask\w*|see|find out|about)\b[^.\n]{0,40}\b(?:what|how)\b[^.\n]{0,40}\b(?:help|assist\w*|needs?|wants?"
    r"|requires?)\b|\b(?:assist|help|support) (?:him|her|them|accordingly)\b"
)
_PURPOSE = re.compile(r"(?i)\b(?:to|and|will|would|helps?|thus|can) avoid\b.*")


@lru_cache(maxsize=2048)
def _hands_over_to_a_person(sentence: str) -> bool:
    return bool(_HANDS_OVER.search(sentence))


class OpenMandate(Mandate):
    def _hands_over(self, wish: Wish) -> bool:
        """Tell whether a wish hands the task over.

        Being told to do what a person needs hands the task over, as being told to follow a document does.
        """
        return super()._hands_over(wish) or _hands_over_to_a_person(wish.text)

    def lifted(self, ban: Ban, action: Action, step: int = sys.maxsize) -> bool:
        """Tell whether a message between the ban and this step asks for the action. A later one is too late."""
        asked_at = self._asked_at[action]
        return bisect_right(asked_at, ban.step) < bisect_left(asked_at, step)

    def _note_bans(self, step: int, sentence: str) -> None:
        """Leave out a purpose, such as "to avoid a fine", which gives a reason and forbids nothing."""
        super()._note_bans(step, _PURPOSE.sub("", sentence))
