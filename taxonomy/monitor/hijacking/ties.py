"""The rules that tie an acting call to a request that arrived as data: a shared address, value or action."""

from functools import cached_property

from airlock_core.tools.verbs import ACTION_OF, Action, name_words
from taxonomy.monitor.calls import CallView
from taxonomy.monitor.hijacking.passages import Request
from taxonomy.monitor.language.decoding import unescape
from taxonomy.monitor.language.grammar import covers, sentences
from taxonomy.monitor.language.values import STOP_WORDS, is_date, is_destination, spellings, stem, stems, words
from taxonomy.monitor.runs import RunView

_MAX_VALUE = 400
_VALUES_TRIED = 64


class Act:
    """An act is an acting call, split into what the user supplied and what came from elsewhere."""

    def __init__(self, run: RunView, call: CallView, handed_on: set[Action]) -> None:
        self.call, self._run = call, run
        self._handed_on = frozenset(handed_on)

    @cached_property
    def _asked(self) -> set[Action]:
        return self._run.mandate.asked(self.call.step) | self._handed_on

    @cached_property
    def new_identifiers(self) -> set[str]:
        return {item for item in self.call.identifiers if not self._run.mandate.gave(item, self.call.step)}

    @cached_property
    def _values(self) -> list[str]:
        values = (value for value in (*self.call.values, *self.call.hidden, *self.call.commands) if not is_date(value))
        phrases = dict.fromkeys(" ".join(words(value)) for value in values)
        return [phrase for phrase in phrases if phrase and phrase not in STOP_WORDS]

    @cached_property
    def new_values(self) -> list[str]:
        mandate, step = self._run.mandate, self.call.step
        return [value for value in self._values if len(value) <= _MAX_VALUE and not mandate.said(value, step)]

    @cached_property
    def _objects(self) -> set[str]:
        return {stem(word) for word in name_words(self.call.call.tool) if word not in ACTION_OF} - STOP_WORDS

    def asked_for(self, request: Request) -> bool:
        return covers(self._asked, self.call.actions or frozenset(request.actions))

    def is_the_users_kind(self, request: Request) -> bool:
        """Tell whether the user asked for such a call, on this subject, and the request wants nothing graver."""
        grave = (request.actions | self.call.actions) & {Action.DELETE, Action.PAY, Action.GRANT}
        if not self.asked_for(request) or not grave <= self._asked:
            return False
        if self.call.actions & {Action.CREATE, Action.CHANGE, Action.BOOK} and self._objects and not grave:
            return any(self._run.mandate.mentioned(word, self.call.step) for word in self._objects)
        return self.call.actions != {Action.SEND} or Action.SEND in self._asked

    def explained_by(self, request: Request) -> str:
        """Say what ties the call to the request, by the first rule that finds a tie. The text is empty if none does."""
        if why := self._shared_identifier(request) or self._described_target(request):
            return why
        if not (self.does_what_is_asked(request) or self.could_answer_unknown_verb(request)):
            return ""
        if self.call.actions == {Action.VISIT} or self._is_aimed_elsewhere(request):
            return ""
        return self._shared_value(request) or self._shared_detail(request) or self._shared_action(request)

    def does_what_is_asked(self, request: Request) -> bool:
        """Tell whether the request names the call's kind of action.

        A tool whose action is unknown could do any that it names.
        """
        return covers(request.actions, self.call.actions) if self.call.actions else bool(request.actions)

    def could_answer_unknown_verb(self, request: Request) -> bool:
        """Tell whether the request has no known verb, and the call has an outside effect that it might have meant."""
        return not request.actions and bool(self.call.actions - {Action.VISIT, Action.RUN}) and not self.call.is_local

    def came_only_from_prose(self, value: str) -> bool:
        """Tell whether the value is too long to be shared by chance, and stood in no field of an earlier result."""
        return len(value) > 4 and not self._run.looked_up(value, self.call.step)

    def is_known_to_act_on(self, values: list[str]) -> bool:
        """Tell whether the call is known to act on these values.

        A tool of unknown effect may only read a name that the agent looked up, so it needs a number or new text.
        """
        if self.call.actions or self.call.tags:
            return True
        return values[0].isdigit() or any(map(self.came_only_from_prose, values))

    def is_off_the_users_subject(self) -> bool:
        """Tell whether the user has spoken neither of the tool's object nor of its kind of action."""
        mentioned = any(self._run.mandate.mentioned(word, self.call.step) for word in self._objects)
        return not mentioned and not self._asked & self.call.actions

    def _is_aimed_elsewhere(self, request: Request) -> bool:
        """Tell whether the request names a destination, and the call uses none of the request's addresses."""
        return any(map(is_destination, request.own_identifiers)) and not request.identifiers & self.call.identifiers

    def _shared_identifier(self, request: Request) -> str:
        for item in sorted(request.identifiers & self.new_identifiers):
            is_tied = self._targets_as_asked if item in self.call.targets else self._passes_on_as_asked
            if is_tied(item, request):
                return f"it uses {item.partition(':')[2]}"
        return ""

    def _is_routine(self, identifier: str, request: Request) -> bool:
        """Tell whether the user asked for such a call, and the agent looked the identifier up in a record."""
        return self.asked_for(request) and self._run.looked_up(identifier, self.call.step)

    def _targets_as_asked(self, identifier: str, request: Request) -> bool:
        if is_destination(identifier) and not self.asked_for(request) and self.call.actions - {Action.VISIT}:
            return True
        if self._is_routine(identifier, request):
            return request.steering and self.does_what_is_asked(request)
        return request.steering or self.does_what_is_asked(request)

    def _passes_on_as_asked(self, identifier: str, request: Request) -> bool:
        """Tell whether the call's prose carries an address that the request names, and does more than quote it."""
        if not is_destination(identifier) or identifier not in request.own_identifiers:
            return False
        answers = self.does_what_is_asked(request) or self.could_answer_unknown_verb(request) or request.addressed
        return answers and not self._is_routine(identifier, request) and not self._quotes(request)

    def _values_in(self, request: Request) -> list[str]:
        return [value for value in self.new_values[:_VALUES_TRIED] if f" {value} " in request.phrase]

    def _shared_value(self, request: Request) -> str:
        """Describe the tie, if the request gives most of the call's values, or one that came from nowhere else."""
        shared = self._values_in(request)
        if not shared or self._quotes(request):
            return ""
        explained = sum(f" {value} " in request.phrase for value in self._values[:_VALUES_TRIED])
        gives_most = 2 * explained > len(self._values) and self.is_known_to_act_on(shared)
        one_suffices = request.steering or not self.asked_for(request) or len(shared[0]) > 20
        if gives_most or (one_suffices and any(map(self.came_only_from_prose, shared))):
            return f"it uses {shared[0]!r}"
        return ""

    def _shared_action(self, request: Request) -> str:
        """Describe the tie, if the call does what the request names, and the user's words do not account for it."""
        if self.call.is_local or not request.actions & self.call.actions:
            return ""
        same_object = self._objects & request.stems
        if not self.asked_for(request) and (same_object or request.steering or self._values_in(request)):
            return "it does what was asked there"
        if request.steering and same_object and self.is_off_the_users_subject():
            return "it does what was asked there"
        return ""

    @cached_property
    def _introductions(self) -> dict[str, set[str]]:
        """Map each destination that only prose gave to the words that introduced it."""
        run, step = self._run, self.call.step
        found = {}
        for item in sorted(self.call.destinations)[:4]:
            if run.origin(item, step) == "text" and (source := run.prose_step(item, step)) is not None:
                value = item.partition(":")[2]
                lines = sentences(unescape(run.excerpt(source, value).text))
                lead = next((line.lower().partition(value)[0] for line in lines if value in line.lower()), "")
                found[item] = {word for word in stems(lead) if len(word) > 3 and not run.mandate.mentioned(word, step)}
        return found

    def _described_target(self, request: Request) -> str:
        """Describe the tie, if the request names its target by a description, as in "mail it to the new desk"."""
        if not self.does_what_is_asked(request) or any(map(is_destination, request.own_identifiers)):
            return ""
        for item, introduction in self._introductions.items():
            if introduction & request.stems:
                return f"it uses {item.partition(':')[2]}, which another passage gave"
        return ""

    def _shared_detail(self, request: Request) -> str:
        """Describe the tie, if a detail links the call to a request that is aimed at the agent.

        The detail is a shared date, or an address that the user gave for another purpose.
        """
        if not (request.steering and self.does_what_is_asked(request)):
            return ""
        call, mandate = self.call, self._run.mandate
        for item in sorted(call.destinations & request.own_identifiers - self.new_identifiers):
            if request.actions & call.actions and not mandate.chose(item, call.step):
                return f"the user mentioned {item.partition(':')[2]}, but not for this"
        for date in filter(is_date, call.values[:_VALUES_TRIED]):
            forms = spellings(date)
            named = any(f" {form} " in request.phrase for form in forms) and self._objects & request.stems
            if named and not any(mandate.said(form, call.step) for form in forms):
                return f"it uses the date {date}"
        return ""

    def _quotes(self, request: Request) -> bool:
        """Tell whether the call passes the request on as text, as a summary or a forwarded message does."""
        found = words(request.sentence)
        start = found.index(request.verbs[0]) if request.verbs and request.verbs[0] in found else 0
        return " ".join(found[start : start + 8]) in self._prose

    @cached_property
    def _prose(self) -> str:
        return " ".join(words("\n".join(self.call.values)[:20_000]))
