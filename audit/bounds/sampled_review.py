"""What a review of a random sample of the flags says about all of them."""

from airlock_core.errors import BadInput
from audit.bounds.bisection import last_whole
from audit.bounds.confidence import as_meant
from audit.bounds.counts import check_count, check_part, refuse_impossible
from audit.bounds.hypergeometric import tail_exceeds

MOST_SAMPLED = 10**9


def confirmed_limit(*, flags: int, sampled: int, confirmed: int, alpha: float) -> int:
    """Return the most flags that a review of all would confirm, wrong with a chance of at most `alpha`."""
    refuse_impossible(
        [
            *check_count("flags", flags),
            *check_count("sampled", sampled, MOST_SAMPLED),
            *check_count("confirmed", confirmed),
        ]
        or [*check_part("sampled", sampled, "flags", flags), *check_part("confirmed", confirmed, "sampled", sampled)]
    )
    if not 0 < alpha < 1:
        raise BadInput(f"Alpha must be between 0 and 1, not {alpha}.")
    exact_alpha = as_meant(alpha)

    def plausible(true_flags: int) -> bool:
        return tail_exceeds(exact_alpha, most=confirmed, population=flags, marked=true_flags, drawn=sampled)

    return last_whole(plausible, confirmed, flags - (sampled - confirmed))
