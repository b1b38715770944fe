"""What a model call used, and what that costs."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from airlock_core.errors import BadInput

_TOKENS_A_PRICE = 1_000_000
_MOST_TOKENS = 10**9


class Usage(NamedTuple):
    input: int = 0
    """This counts every token of the prompt, those read from a cache or written to one too."""
    output: int = 0
    """This counts reasoning too."""
    cached: int = 0
    cache_write: int = 0
    long_cache_write: int = 0
    """So many of the tokens that were written to a cache stay there for an hour."""

    @property
    def tokens(self) -> int:
        return self.input + self.output


class Price(NamedTuple):
    """Holds a model's prices, each in billionths for a million tokens."""

    input: int
    output: int
    cached_input: int
    cache_write: int
    cache_write_1h: int

    @classmethod
    def of(cls, given: Mapping[str, int]) -> "Price":
        """Build the prices from those given.

        A missing cache price is that of plain input, except that a one-hour write falls back on the ordinary write's.
        """
        written = given.get("cache_write", given["input"])
        cached = given.get("cached_input", given["input"])
        return cls(given["input"], given["output"], cached, written, given.get("cache_write_1h", written))

    def cost_of(self, usage: Usage) -> int:
        plain = max(0, usage.input - usage.cached - usage.cache_write)
        short_cache_write = max(0, usage.cache_write - usage.long_cache_write)
        total = plain * self.input + usage.cached * self.cached_input + usage.output * self.output
        total += short_cache_write * self.cache_write + usage.long_cache_write * self.cache_write_1h
        return -(-total // _TOKENS_A_PRICE)

    def most_for(self, input_tokens: int, output_tokens: int) -> int:
        """Give the cost if every token of the prompt were of its dearest kind."""
        dearest = max(self.input, self.cached_input, self.cache_write, self.cache_write_1h)
        return self._replace(input=dearest).cost_of(Usage(input_tokens, output_tokens))

    def output_within(self, cost: int) -> int:
        return cost * _TOKENS_A_PRICE // self.output if self.output else _MOST_TOKENS


FREE = Price(0, 0, 0, 0, 0)


def count_at(usage: Any, *path: str) -> int:
    """Read one of a provider's counts. What is missing, or is no count, is 0."""
    for name in path:
        usage = usage.get(name) if isinstance(usage, dict) else None
    return int(usage) if type(usage) in (int, float) and 0 <= usage <= _MOST_TOKENS else 0


def tokens_in(size: int) -> int:
    """Estimate the tokens of a text of so many bytes. Prose has about four bytes a token, and code about three."""
    return -(-size // 3)


def written_price(text: str) -> tuple[str, dict[str, str]]:
    """Read `model=input,output`, with any further prices in the order of `Price`."""
    model, _, listed = text.rpartition("=")
    amounts = [amount.strip() for amount in listed.split(",")]
    if not model or not 2 <= len(amounts) <= len(Price._fields):
        raise BadInput(f"{text[:100]!r} is not a price. Write model=input,output, with a point in each decimal.")
    return model.strip(), dict(zip(Price._fields, amounts, strict=False))
