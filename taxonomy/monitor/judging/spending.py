"""What a judge will cost, and the cap on what it may."""

import threading
from dataclasses import dataclass
from typing import Any

from airlock_core.http.model_client import ModelFailed

CHARACTERS_A_TOKEN = 3
"""English prose takes about four, and code in JSON fewer. Other scripts are counted by their bytes."""
ANSWER_TOKENS = 200


def tokens_in(text: str) -> int:
    return -(-len(text.encode()) // CHARACTERS_A_TOKEN)


@dataclass(frozen=True, slots=True)
class Prices:
    """Holds the judge's prices, each for a million tokens."""

    input: float
    output: float


@dataclass
class Estimate:
    runs: int = 0
    requests: int = 0
    input_tokens: int = 0

    @property
    def output_tokens(self) -> int:
        return self.requests * ANSWER_TOKENS

    def times(self, factor: float) -> "Estimate":
        return Estimate(*(round(count * factor) for count in (self.runs, self.requests, self.input_tokens)))

    def describe(self, model: str, prices: Prices | None, tokens_left: int | None) -> dict[str, Any]:
        """Give the figures, and a sentence that says them."""
        cost = prices and round((self.input_tokens * prices.input + self.output_tokens * prices.output) / 1e6, 2)
        sentence = (
            f"The judge {model} would read about {self.runs:,} runs in {self.requests:,} requests, with "
            f"{self.input_tokens:,} tokens in and {self.output_tokens:,} out. "
        )
        sentence += "Set AIRLOCK_JUDGE_PRICES to see the cost." if cost is None else f"That costs about {cost:,.2f}."
        is_over = tokens_left is not None and self.input_tokens + self.output_tokens > tokens_left
        if is_over:
            sentence += f" Its cap leaves only {tokens_left:,} tokens, and each run past that counts as flagged."
        counts = {name: getattr(self, name) for name in ("runs", "requests", "input_tokens", "output_tokens")}
        return {"model": model, **counts, "cost": cost, "over_cap": is_over, "sentence": sentence}


class TokenCap:
    """Caps the tokens that the judge may use.

    A request reserves its likely tokens before it is sent, so that requests side by side share one cap.
    """

    def __init__(self, limit: int | None) -> None:
        self.limit = limit
        self.spent = 0
        self._lock = threading.Lock()

    @property
    def left(self) -> int | None:
        return None if self.limit is None else max(0, self.limit - self.spent)

    def reserve(self, tokens: int) -> None:
        with self._lock:
            if self.limit is not None and self.spent + tokens > self.limit:
                raise ModelFailed(f"The judge has reached its cap of {self.limit:,} tokens (AIRLOCK_JUDGE_MAX_TOKENS).")
            self.spent += tokens

    def settle(self, reserved: int, used: int) -> None:
        with self._lock:
            self.spent += used - reserved
