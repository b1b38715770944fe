"""Decides how much of a budget a model call reserves, with no I/O.

A call reserves the most that it could use, so calls that run side by side cannot overspend. Near the end of a budget
that would refuse calls which do fit. There a call goes alone, with its prompt estimated, and reserves all that is left.
"""

from typing import NamedTuple

from broker.budgets.prices import Price

LONGEST_ANSWER = 128_000
"""A request that sets no limit on its answer is taken to allow so many tokens."""
USUAL_ANSWER = 16_384
"""Such a request gets this limit where the budget has no room for more. Few models refuse it as too high."""
SHORTEST_LOWERED = 4096
"""A request's own limit is never lowered below this, since an answer that is cut short is of little use."""
SHORTEST_ANSWER = 16


class Demand(NamedTuple):
    """Says what a request could use, in tokens."""

    most_input: int
    likely_input: int
    output_limit: int | None
    """This is the request's own limit on each answer."""
    least_output: int = 0
    """The provider would refuse a lower limit."""
    answers: int = 1


class Room(NamedTuple):
    """Says what the tightest budget has left. None means no limit."""

    tokens: int | None
    cost: int | None

    def holds(self, tokens: int, cost: int) -> bool:
        return (self.tokens is None or tokens <= self.tokens) and (self.cost is None or cost <= self.cost)


class Reservation(NamedTuple):
    tokens: int
    cost: int
    output_limit: int | None = None
    """The request must be given this limit, in place of its own."""


def beside_others(demand: Demand, price: Price, room: Room) -> Reservation | None:
    """Reserve the most that the call could use, if there is room for that."""
    limits: list[int | None] = [None] if demand.output_limit is not None else [None, USUAL_ANSWER]
    for limit in limits:
        output = (limit or demand.output_limit or LONGEST_ANSWER) * demand.answers
        reservation = Reservation(demand.most_input + output, price.most_for(demand.most_input, output), limit)
        if room.holds(reservation.tokens, reservation.cost):
            return reservation
    return None


def alone(demand: Demand, price: Price, room: Room) -> Reservation | None:
    """Reserve what is left for a call that no other runs beside, if its prompt and a useful answer should fit."""
    prompt_cost = price.most_for(demand.likely_input, 0)
    if not room.holds(demand.likely_input, prompt_cost):
        return None
    wanted = demand.output_limit or USUAL_ANSWER
    fitting = [wanted * demand.answers]
    if room.tokens is not None:
        fitting.append(room.tokens - demand.likely_input)
    if room.cost is not None:
        fitting.append(price.output_within(room.cost - prompt_cost))
    limit = min(fitting) // demand.answers
    shortest = SHORTEST_LOWERED if demand.output_limit else SHORTEST_ANSWER
    if limit < min(wanted, max(shortest, demand.least_output)):
        return None
    output = limit * demand.answers
    tokens, cost = demand.most_input + output, price.most_for(demand.most_input, output)
    return Reservation(
        tokens if room.tokens is None else min(tokens, room.tokens),
        cost if room.cost is None else min(cost, room.cost),
        None if limit == demand.output_limit else limit,
    )
