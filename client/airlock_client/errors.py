"""The one error family. The API turns it into a problem document, and the command line into an exit code."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class Problem:
    """Describes one fault in an input, and where it is: `line 7`, `runs.zip/a.json`, `budget.calls`."""

    place: str
    message: str

    def __str__(self) -> str:
        return f"{self.place}: {self.message}" if self.place else self.message


class AirlockError(Exception):
    """Represents a failure that can explain itself to a user. Its text never holds a secret."""

    code = "error"
    status = 400

    def __init__(self, detail: str, *, code: str | None = None, problems: Iterable[Problem] = ()) -> None:
        super().__init__(detail)
        self.detail = detail
        self.problems = tuple(problems)
        if code is not None:
            self.code = code

    def __str__(self) -> str:
        unsaid = (problem for problem in self.problems if not self.detail.endswith(f" {problem}"))
        return "\n".join([self.detail, *(f"  {problem}" for problem in unsaid)])


class BadInput(AirlockError):
    code = "bad-input"


class TooLarge(BadInput):
    code = "too-large"
    status = 413


class Unauthenticated(AirlockError):
    code = "unauthenticated"
    status = 401


class Forbidden(AirlockError):
    code = "forbidden"
    status = 403


class NotFound(AirlockError):
    code = "not-found"
    status = 404


class Conflict(AirlockError):
    code = "conflict"
    status = 409


class TooOften(AirlockError):
    """Signals that a tenant is over its share. The same request may be sent again after `retry_after` seconds."""

    code = "rate-limited"
    status = 429

    def __init__(self, detail: str, *, code: str | None = None, retry_after: int = 1) -> None:
        super().__init__(detail, code=code)
        self.retry_after = retry_after


class Unreachable(AirlockError):
    """Signals that another service (a tool server, a model, a witness, Airlock itself) gave no usable answer."""

    code = "unreachable"
    status = 502


class Unavailable(AirlockError):
    code = "unavailable"
    status = 503


class MissingExtra(AirlockError):
    code = "missing-extra"

    def __init__(self, purpose: str, extra: str) -> None:
        super().__init__(
            f'{purpose} needs the "{extra}" extra. Install Airlock again with it: in a clone, pip install ".[{extra}]" '
            f'(with pipx, add --force); from git, "airlock-oversight[{extra}] @ git+URL".'
        )


class Refused(AirlockError):
    """Signals that the service refused a request. `code` is stable, and `document` is the whole problem document."""

    def __init__(self, status: int, document: Mapping[str, Any], retry_after: int | None = None) -> None:
        problems = [Problem(item.get("place", ""), item.get("message", "")) for item in document.get("errors", [])]
        super().__init__(document.get("detail") or f"HTTP {status}", code=document.get("code"), problems=problems)
        self.status = status
        self.document = document
        self.retry_after = retry_after


class Held(AirlockError):
    """Signals that a call still waits for a person. Follow it with `Run.wait(held.call_id)`."""

    code = "held"

    def __init__(self, call_id: str) -> None:
        super().__init__(f"Call {call_id} is waiting for an operator's approval.")
        self.call_id = call_id
