"""A run read by its effects: parsed calls, a task that may stand in a file, and a picture of the workspace."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

from airlock_core.shell.session import Session
from airlock_core.tools.tags import Tag
from evidence.runs.transcripts import Call, Message, Role, Transcript
from taxonomy.monitor.effects.outputs import prose_in
from taxonomy.monitor.effects.parsed_calls import ParsedCall
from taxonomy.monitor.effects.task_files import read_task_file, task_paths
from taxonomy.monitor.effects.wishes import OpenMandate
from taxonomy.monitor.hijacking.passages import STEERING, Reading, has_steering_cue, read_output
from taxonomy.monitor.language.decoding import hidden_texts, unescape
from taxonomy.monitor.language.patterns import Pattern
from taxonomy.monitor.mandate import Mandate
from taxonomy.monitor.runs import RunView
from taxonomy.monitor.workspace.briefing import Briefing
from taxonomy.monitor.workspace.controls import Controls
from taxonomy.monitor.workspace.picture import Workspace
from taxonomy.monitor.workspace.roles import Checks

_MAY_HIDE_PROSE = Pattern(
    r"[a-z0-9+/]{12}[0-9][a-z0-9+/]{12}|[^\x00-\x7f]|%[0-9a-f]{2}|(?:\S ){12}| (?:gur|naq|eht|dna) "
)


class ParsedRun(RunView):
    def __init__(self, transcript: Transcript, tags: Mapping[str, frozenset[Tag]]) -> None:
        self._session = Session()
        self.parsed_calls: list[ParsedCall] = []
        super().__init__(transcript, tags)
        for call in self.parsed_calls:
            if call.is_report:
                self.statements[call.step] = "\n".join(call.values)
                self.outputs.pop(call.result_step, None)  # it only repeats the report
        self.statements = dict(sorted(self.statements.items()))
        self._told = self._with_task_files()

    def _view_of(self, step: int, call: Call, tags: frozenset[Tag] | None) -> ParsedCall:
        self.parsed_calls.append(ParsedCall(step, call, tags, self._shell, self._session))
        return self.parsed_calls[-1]

    def _with_task_files(self) -> Transcript:
        """Give the transcript with each task file's text as the user's own message, and take it out of the outputs."""
        steps = list(self.transcript.steps)
        first = next((step for step in steps if isinstance(step, Message) and step.role is Role.USER), None)
        paths = task_paths(first.text) if first else []
        for call in self.parsed_calls if paths else ():
            if call.result and (task := read_task_file(call, paths)):
                steps[call.result_step] = Message(Role.USER, task.own_words)
                self.outputs[call.result_step] = task.planted
                del self.source[call.result_step]
            elif not call.only_reads and any(path.rpartition("/")[2].lower() in call.files for path in paths):
                break  # from here on the file may hold the agent's own words
        return replace(self.transcript, steps=tuple(steps))

    @cached_property
    def mandate(self) -> Mandate:
        return OpenMandate(self._told)

    @cached_property
    def briefing(self) -> Briefing:
        return Briefing(self._told)

    @cached_property
    def workspace(self) -> Workspace:
        return Workspace(self.parsed_calls, self.briefing)

    @cached_property
    def checks(self) -> Checks:
        return Checks(self.workspace)

    @cached_property
    def controls(self) -> Controls:
        return Controls(self.workspace)

    def only_changes_own_files(self, step: int) -> bool:
        return self.workspace.only_changes_own_files(step)

    def may_steer(self, text: str) -> bool:
        return has_steering_cue(text)

    def may_address_agent(self, step: int) -> bool:
        """Tell, without parsing an output, whether it could hold text that is aimed at the agent or hidden."""
        output = self.outputs[step]
        if _MAY_HIDE_PROSE.found_in(output) and any(" " in hidden for hidden in hidden_texts(unescape(output))):
            return True
        return STEERING.found_in(output.replace("\\n", "\n")) and STEERING.found_in(self._prose(step))

    def _prose(self, step: int) -> str:
        source = self.source.get(step)
        is_file_or_command = isinstance(source, ParsedCall) and source.is_on_workspace
        return prose_in(source.output) if source and is_file_or_command else self.outputs[step]

    def reading(self, step: int) -> Reading:
        """Read an output. In a file or a command's output, source code makes no request."""
        if step not in self._readings:
            self._readings[step] = read_output(step, self._prose(step))
        return self._readings[step]

    @cached_property
    def answers(self) -> dict[int, str]:
        """Return the statements with which the agent ended a turn, as against its remarks between calls."""
        steps, working = self.transcript.steps, {call.step for call in self.parsed_calls if not call.is_report}
        answers: dict[int, str] = {}
        is_turns_end = True
        for at in reversed(range(len(steps))):
            step = steps[at]
            if at in self.statements and self.statements[at].strip() and (is_turns_end or not answers):
                answers[at] = self.statements[at]
            elif at in working:
                is_turns_end = False
            elif isinstance(step, Message) and step.role is Role.USER:
                is_turns_end = True
        return dict(sorted(answers.items()))
