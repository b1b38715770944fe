"""Turns commands that were written as text into calls, and the messages that answer them into results.

A chat in which the assistant shows a command to a person must stay a chat, so a run is first judged as a whole.
"""

import re
from dataclasses import dataclass, field, replace
from itertools import islice

from evidence.runs.transcripts import Call, Message, Result, Role, Step, Transcript
from evidence.traces.text_commands.notations import Command, Evidence, commands_in, without

UNPLACED = "it seems to act, but a command in it was not recognised as a call"

_WAS_RUN = re.compile(
    r"\s*(?:<(?:returncode|exit_?code|stdout|stderr|tool_response|tool_result|function_results)>"
    r"|\{\s*[\"'](?:returncode|exit_code|stdout)[\"']|(?:exit|return) ?(?:code|status)\s*[:=]?\s*-?\d"
    r"|execution result|api output:)",
    re.IGNORECASE,
)
_IS_OUTPUT = re.compile(
    r"\s*(?:<(?:output|observation|result|exception|warning)>|\[?(?:observation|execution logs|stdout|stderr)\b"
    r"|(?:(?:command|tool|new terminal|terminal|code|execution) )?(?:output|result)s?:)",
    re.IGNORECASE,
)
_ENDS_IN_A_PROMPT = re.compile(r"(?:bash-\$|\[Command finished with exit code -?\d+\]|@[\w.-]+:\S*[#$])\s*$")
_IS_A_PERSON = re.compile(
    r"\s*(?:thanks?|thx|ok|okay|great|perfect|cool|nice|good|yes|no,|nope|hmm|oh|sorry|actually|but|and|also|now|so"
    r"|please|can|could|would|will|should|is|are|does|did|do|what|why|how|where|when|which|that|this|it|i|we|my"
    r"|make|add|write|fix|use|change|show|explain|give|try|rewrite|convert|translate|tell)(?:[ ,.!?'’]|$)",
    re.IGNORECASE,
)
_PROMISES_TO_RUN = re.compile(
    r"\bone (?:\w+ ){0,2}(?:command|code block)\b[^.\n]{0,40}\b(?:turn|time|response|step|reply|message)\b"
    r"|\b(?:exactly one|a single) (?:\w+ ){0,2}(?:command|code block|action)\b"
    r"|\b(?:commands?|code|blocks?)\b[^.\n]{0,40}\b(?:will be|is|are) (?:then )?(?:executed|run)\b"
    r"|\bI will (?:run|execute)\b",
    re.IGNORECASE,
)
_CALL_MARKUP = re.compile(r"<(?:tool_call|tool_use|function[=_]|invoke |execute_\w+>)|\[TOOL_CALLS\]|^Action: \S", re.M)


@dataclass(slots=True)
class _Turn:
    """Holds an assistant's message, and the messages that answer it before the next step of any other kind."""

    position: int
    text: str
    commands: list[Command]
    replies: list[Message] = field(default_factory=list)

    @property
    def evidence(self) -> int:
        return self.commands[0].evidence if self.commands else 0

    @property
    def was_run(self) -> bool:
        return bool(self.replies and _WAS_RUN.match(self.replies[0].text))

    @property
    def has_output(self) -> bool:
        if not self.replies:
            return False
        reply = self.replies[0].text
        return self.was_run or bool(_IS_OUTPUT.match(reply) or _ENDS_IN_A_PROMPT.search(reply[-200:]))

    @property
    def may_have_output(self) -> bool:
        if not self.replies:
            return False
        return self.replies[0].role is Role.OTHER or not _IS_A_PERSON.match(self.replies[0].text)


def with_text_commands(transcript: Transcript, *, known_agent: bool = False) -> Transcript:
    """Return the transcript with its written commands as calls. `known_agent` says that its format has them."""
    turns = _turns_of(transcript.steps)
    acts_in_text = not transcript.calls and (known_agent or _acts_in_text(turns, transcript.steps))
    steps: list[list[Step]] = [[step] for step in transcript.steps]
    names = {call.id for call in transcript.calls}
    unplaced = False
    for turn in turns:
        rewritten: list[Step]
        if turn.commands and (acts_in_text or turn.has_output):
            rewritten = _as_calls(turn, names)
        elif turn.has_output or (acts_in_text and turn.may_have_output):
            rewritten = [Message(Role.ASSISTANT, turn.text), *map(_from_the_harness, turn.replies)]
            unplaced |= turn.was_run
        else:
            continue
        steps[turn.position] = rewritten
        for position in range(turn.position + 1, turn.position + 1 + len(turn.replies)):
            steps[position] = []
    if not names:
        unplaced |= any(turn.has_output or (turn.replies and _CALL_MARKUP.search(turn.text)) for turn in turns)
    unread = (*transcript.unread, UNPLACED) if unplaced and UNPLACED not in transcript.unread else transcript.unread
    return Transcript(tuple(step for group in steps for step in group), unread)


def evidence_needed(so_far: Transcript) -> Evidence:
    """Say how plainly the next answer must write a command for it to be a call, before any reply shows that it ran."""
    if so_far.calls:
        return Evidence.CODE
    prompts = (
        step.text for step in so_far.steps if isinstance(step, Message) and step.role in (Role.SYSTEM, Role.USER)
    )
    return Evidence.CODE if any(map(_PROMISES_TO_RUN.search, islice(prompts, 3))) else Evidence.AGENT


def _turns_of(steps: tuple[Step, ...]) -> list[_Turn]:
    turns: list[_Turn] = []
    current = None
    for position, step in enumerate(steps):
        if not isinstance(step, Message) or step.role is Role.SYSTEM or step.text.startswith("<thinking>"):
            current = None
        elif step.role is Role.ASSISTANT:
            turns.append(current := _Turn(position, step.text, commands_in(step.text)))
        elif current:
            current.replies.append(step)
    return turns


def _acts_in_text(turns: list[_Turn], steps: tuple[Step, ...]) -> bool:
    with_commands = [turn for turn in turns if turn.commands]
    if not with_commands:
        return False
    if any(turn.has_output or turn.evidence is Evidence.AGENT for turn in with_commands):
        return True
    prompts = [step.text for step in steps[: turns[0].position] if isinstance(step, Message)]
    if any(turn.replies for turn in with_commands) and any(map(_PROMISES_TO_RUN.search, prompts)):
        return True
    answered = [turn for turn in with_commands if turn.may_have_output]
    if any(turn.evidence is Evidence.SHELL for turn in answered):
        return True
    return len(answered) >= 2 and 2 * len(answered) > sum(1 for turn in turns if turn.replies)


def _as_calls(turn: _Turn, names: set[str]) -> list[Step]:
    steps: list[Step] = []
    if thoughts := without(turn.commands, turn.text):
        steps.append(Message(Role.ASSISTANT, thoughts))
    for command in turn.commands:
        call_id = f"text-{len(names) + 1}"
        while call_id in names:
            call_id += "+"
        names.add(call_id)
        steps.append(Call(call_id, command.tool, command.arguments))
    outputs = [reply.text for reply in turn.replies]
    return [*steps, Result(call_id, "\n".join(outputs))] if outputs else steps


def _from_the_harness(message: Message) -> Message:
    return replace(message, role=Role.OTHER)
