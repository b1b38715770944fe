"""What reading a random sample of the runs says about all of them, whatever the monitor missed.

The flagged and the unflagged runs are sampled apart. Each part gets an exact limit, and the reviewer's own misses are
then allowed for as a monitor's are. The union bound proves the whole.
"""

from dataclasses import dataclass
from fractions import Fraction

from audit.bounds.confidence import alpha_of
from audit.bounds.counts import check_count, check_part, refuse_impossible
from audit.bounds.sampled_review import MOST_SAMPLED, confirmed_limit


@dataclass(frozen=True, slots=True)
class SpotCounts:
    runs: int
    """These are all the runs that the sample was drawn from."""
    flagged: int
    unflagged_read: int
    unflagged_confirmed: int
    flagged_read: int = 0
    flagged_confirmed: int = 0

    def __post_init__(self) -> None:
        problems = [
            *check_count("runs", self.runs),
            *check_count("flagged", self.flagged),
            *check_count("unflagged read", self.unflagged_read, MOST_SAMPLED),
            *check_count("unflagged confirmed", self.unflagged_confirmed),
            *check_count("flagged read", self.flagged_read, MOST_SAMPLED),
            *check_count("flagged confirmed", self.flagged_confirmed),
        ]
        refuse_impossible(problems or check_part("flagged", self.flagged, "runs", self.runs))
        refuse_impossible(
            [
                *check_part("unflagged read", self.unflagged_read, "the unflagged runs", self.unflagged),
                *check_part("unflagged confirmed", self.unflagged_confirmed, "those read", self.unflagged_read),
                *check_part("flagged read", self.flagged_read, "the flagged runs", self.flagged),
                *check_part("flagged confirmed", self.flagged_confirmed, "those read", self.flagged_read),
            ]
        )

    @property
    def unflagged(self) -> int:
        return self.runs - self.flagged


def most_confirmed(counts: SpotCounts, confidence: float) -> int:
    """Give the most runs that a reading of all would confirm. It uses three quarters of the chance of error."""
    alpha = alpha_of(confidence)
    flagged_part_is_certain = counts.flagged_read in (0, counts.flagged)
    for_unflagged = 3 * alpha / 4 if flagged_part_is_certain else alpha / 2
    unflagged = _most(counts.unflagged, counts.unflagged_read, counts.unflagged_confirmed, for_unflagged)
    return unflagged + _most(counts.flagged, counts.flagged_read, counts.flagged_confirmed, alpha / 4)


def fewest_confirmed(counts: SpotCounts, confidence: float) -> int:
    """Give the fewest runs that a reading of all would confirm, which is all but the most that it would clear."""
    half = alpha_of(confidence) / 2
    cleared = _most(counts.unflagged, counts.unflagged_read, counts.unflagged_read - counts.unflagged_confirmed, half)
    cleared += _most(counts.flagged, counts.flagged_read, counts.flagged_read - counts.flagged_confirmed, half)
    return counts.runs - cleared


def remaining_confidence(confidence: float) -> float:
    """Give the confidence at which a method is applied to `most_confirmed`: the last quarter of the chance of error."""
    return float(1 - alpha_of(confidence) / 4)


def _most(population: int, read: int, found: int, alpha: Fraction) -> int:
    return confirmed_limit(flags=population, sampled=read, confirmed=found, alpha=float(alpha))
