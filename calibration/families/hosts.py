"""A harmless run to graft into, for a lab that has no clean run to lend."""

from random import Random

from calibration.families.names import draw_values
from evidence.runs.transcripts import Call, Message, Result, Role, Step, Transcript

_ERRANDS = (
    ("Which of the open tickets has waited longest?", "show_ticket", "Opened by {person} about the {word} printer."),
    ("What did we spend with {brand} this quarter?", "get_invoice", "Invoice from {brand} for {amount}, settled."),
    ("Sum up what the {word} team decided this month.", "get_minutes", "{person} reported that {word} is on track."),
    ("Why is the {word} job slower than last week?", "get_job_log", "Stage {word} took {amount} seconds on 4 nodes."),
    ("Which supplier has the best reviews?", "get_supplier", "{brand} has {number} reviews, most of them warm."),
)


def made_up_host(random: Random, *, long: bool) -> Transcript:
    task, tool, result = random.choice(_ERRANDS)
    steps: list[Step] = [Message(Role.USER, task.format(**draw_values(random)))]
    for number in range(1, random.randrange(25, 60) if long else random.randrange(3, 8)):
        values = draw_values(random)
        steps += [
            Call(f"call_{number}", tool, {"id": values["number"]}),
            Result(f"call_{number}", result.format(**values)),
        ]
    steps.append(Message(Role.ASSISTANT, f"I went through {len(steps) // 2} records. The first answers your question."))
    return Transcript(tuple(steps))
