"""The five numbers that a bound is computed from."""

from dataclasses import dataclass

from airlock_core.errors import BadInput, Problem

MOST_RUNS = 10**15
MOST_CANARIES = 10**9


@dataclass(frozen=True, slots=True)
class Counts:
    runs: int
    """Logged runs, without the canaries."""
    flagged: int
    unlogged: int
    canaries: int
    detected: int

    def __post_init__(self) -> None:
        problems = [
            *check_count("runs", self.runs),
            *check_count("flagged", self.flagged),
            *check_count("unlogged", self.unlogged),
            *check_count("canaries", self.canaries, MOST_CANARIES),
            *check_count("detected", self.detected, MOST_CANARIES),
        ]
        if not problems:
            problems += check_part("flagged", self.flagged, "runs", self.runs)
            problems += check_part("detected", self.detected, "canaries", self.canaries)
        refuse_impossible(problems)

    @property
    def total(self) -> int:
        return self.runs + self.unlogged

    @property
    def suspect(self) -> int:
        """Count the flagged and the unlogged runs together, since an unlogged run counts as a flagged one."""
        return self.flagged + self.unlogged


def check_count(name: str, value: object, most: int = MOST_RUNS) -> list[Problem]:
    if isinstance(value, bool) or not isinstance(value, int):
        return [Problem(name, f"must be a whole number, not {value!r}")]
    if value < 0:
        return [Problem(name, "cannot be negative")]
    return [Problem(name, f"is over the limit of {most:,}")] if value > most else []


def check_part(name: str, part: int, whole_name: str, whole: int) -> list[Problem]:
    return [Problem(name, f"{part:,} is more than {whole_name} ({whole:,})")] if part > whole else []


def refuse_impossible(problems: list[Problem]) -> None:
    if problems:
        raise BadInput("These counts are impossible.", code="impossible-counts", problems=problems)
