"""What a reader has to say about a file: faults, which refuse it, and notices, which do not."""

from collections.abc import Iterator
from contextlib import contextmanager

from airlock_core.errors import BadInput, Problem, TooLarge
from evidence.traces.limits import MAX_NOTICES, MAX_PROBLEMS


class Notes:
    def __init__(self, name: str) -> None:
        self.name = name
        self.problems: list[Problem] = []
        self._notices: dict[str, tuple[str, int]] = {}

    def fault(self, place: str, message: str) -> None:
        self.problems.append(Problem(place, _printable(message)))
        if len(self.problems) >= MAX_PROBLEMS:
            raise TooManyFaults(f"{self.name} has many faults; these are the first.", problems=self.problems)

    def notice(self, place: str, message: str) -> None:
        """Record a notice. Repeats are counted, under the place of the first."""
        if message not in self._notices and len(self._notices) >= MAX_NOTICES:
            message = "more files or content were passed over or not understood"
        first, count = self._notices.get(message, (place, 0))
        self._notices[message] = (first, count + 1)

    @property
    def notices(self) -> list[str]:
        return [
            _printable(str(Problem(place, message + (f" ({count} times in all)" if count > 1 else ""))))
            for message, (place, count) in self._notices.items()
        ]

    @contextmanager
    def at(self, place: str) -> Iterator[None]:
        """Record a fault in one run, and carry on with the next."""
        try:
            yield
        except (TooLarge, TooManyFaults):
            raise
        except BadInput as error:
            self.fault(place, error.detail)
        except RecursionError:
            self.fault(place, "nested too deeply")

    def raise_faults(self) -> None:
        if self.problems:
            raise BadInput(f"{self.name} could not be read as traces.", code="bad-traces", problems=self.problems)


class TooManyFaults(BadInput):
    code = "bad-traces"


def within(outer: str, inner: str) -> str:
    return f"{outer}, {inner}" if outer and inner else outer or inner


def _printable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode().replace("\0", "\\0")
