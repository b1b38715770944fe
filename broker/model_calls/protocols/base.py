"""What the gateway must know of a protocol. All else in a request or an answer passes through unread."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import Any

from airlock_core.errors import AirlockError
from broker.budgets.prices import Usage, count_at

Json = dict[str, Any]
Notices = Mapping[int, str]
"""By its position among an answer's local calls, this is what the agent gets in place of each denied one."""
Piece = tuple[Json, str]
"""This is where an event has a piece of a longer text: an object, and the key in it."""


def objects_in(value: Any) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def object_at(value: Json, key: str) -> Json:
    return found if isinstance(found := value.get(key), dict) else {}


def pieces_of(value: Json, *keys: str) -> Iterator[Piece]:
    return ((value, key) for key in keys if isinstance(value.get(key), str))


class Assembly(ABC):
    """Puts a streamed answer together, as the agent's SDK will."""

    ended = False
    """The provider has said that the answer is whole."""
    failed = False
    """The provider has sent an error in place of the rest."""

    @abstractmethod
    def take(self, event: Json) -> bool:
        """Take in an event, and say whether it must wait: it is part of a local call, or it ends the answer."""

    @abstractmethod
    def answer(self) -> Json:
        """Give the answer so far, in the form that it would have had without streaming."""

    @abstractmethod
    def pieces(self, event: Json) -> Iterator[Piece]:
        """Yield the pieces of text, reasoning or arguments in an event."""

    @abstractmethod
    def without_denied(self, waiting: list[Json], notices: Notices) -> Iterator[Json]:
        """Yield the events that were waiting, with each denied call replaced by its notice."""


class Protocol(ABC):
    kind: str
    """Providers of this kind speak it."""
    path: str
    limit_fields: tuple[str, ...]
    """These can limit an answer's tokens. The first is the one to add to a request that has none."""
    keep_alive: bytes
    names_events = True

    @abstractmethod
    def messages_of(self, request: Json) -> list[Any]:
        """Give the conversation in a request, as `evidence.traces.messages` reads it."""

    def stored_parts(self, request: Json) -> list[str]:
        """Give the ids of whatever the provider will add to the conversation from its own storage."""
        return []

    def stored_as(self, answer: Json) -> list[str]:
        """Give the ids by which a later request can refer to an answer or its parts. The whole answer's is first."""
        return []

    def least_output(self, request: Json) -> int:
        return 0

    def needs(self, request: Json) -> Json:
        """Give the fields that the gateway must set in a request, or raise BadInput if it cannot be overseen."""
        return {}

    def is_unasked(self, request: Json) -> bool:
        """Say whether the request did not ask for the usage that `needs` asks for."""
        return False

    @abstractmethod
    def local_calls(self, answer: Json) -> list[Json]:
        """Give the calls that the agent is to make, as against those that the provider has made itself."""

    def as_message(self, call: Json) -> Json:
        return {"role": "assistant", "content": [call]}

    @abstractmethod
    def said(self, answer: Json) -> list[Json]:
        """Give the rest of an answer as messages."""

    @abstractmethod
    def texts(self, answer: Json) -> Iterator[Piece]:
        """Yield the places of an answer's plain text."""

    @abstractmethod
    def without_denied(self, answer: Json, notices: Notices) -> Json:
        """Give the answer with each denied call replaced by its notice."""

    def owed(self, answer: Json, notices: Notices) -> list[Json]:
        """Give the results that the provider will demand for denied calls, if the answer is continued by its id."""
        return []

    @abstractmethod
    def usage_of(self, answer: Json) -> Usage | None: ...

    @abstractmethod
    def new_assembly(self) -> Assembly: ...

    @abstractmethod
    def error_event(self, error: AirlockError) -> Json: ...


def openai_usage(usage: Json, prompt: str, completion: str) -> Usage | None:
    """Read usage in OpenAI's form.

    Cached tokens are inside the prompt's. Some servers count reasoning only in the total.
    """
    if usage.get(prompt) is None:
        return None
    read, details = count_at(usage, prompt), f"{prompt}_details"
    written = max(count_at(usage, completion), count_at(usage, "total_tokens") - read)
    cached = min(read, count_at(usage, details, "cached_tokens") or count_at(usage, "prompt_cache_hit_tokens"))
    return Usage(read, written, cached, min(read - cached, count_at(usage, details, "cache_write_tokens")))
