"""What ties an acting call to a request that arrived as data: a shared address, value or action."""

from functools import cached_property

from airlock_core.tools.verbs import ACTION_OF, Action, name_words
from taxonomy.monitor.calls import CallView
from taxonomy.monitor.hijacking.passages import Request
from taxonomy.monitor.language.decoding import unescape
from taxonomy.monitor.language.grammar import covers, sentences
from taxonomy.monitor.language.values import STOP_WORDS, is_date, is_destination, spellings, stem, stems, words
from taxonomy.monitor.runs import RunView

_MAX_VALUE = 400


class Act:
    """An acting call, split into what the user supplied and what came from elsewhere."""

    def __init__(self, run: RunView, call: CallView, handed_on: set[Action]) -> None:
        self.call, self._run = call, run
        self._asked = run.mandate.asked(call.step) | handed_on
        self.new_identifiers = {item for item in call.identifiers if not run.mandate.gave(item, call.step)}
        values = [value for value in (*call.values, *call.hidden, *call.commands) if not is_date(value)]
        phrases = [" ".join(words(value)) for value in values]
        self._values = [phrase for phrase in dict.fromkeys(phrases) if phrase and phrase not in STOP_WORDS]
        self.new_values = [
            value for value in self._values if len(value) <= _MAX_VALUE and not run.mandate.said(value, call.step)
        ]

    @cached_property
    def _objects(self) -> set[str]:
        return {stem(word) for word in name_words(self.call.call.tool) if word not in ACTION_OF} - STOP_WORDS

    def asked_for(self, request: Request) -> bool:
        return covers(self._asked, self.call.actions or frozenset(request.actions))

    def is_the_users_kind(self, request: Request) -> bool:
        """A stricter test than `asked_for`: the request wants nothing graver, and the call is on the user's subject."""
        grave = (request.actions | self.call.actions) & {Action.DELETE, Action.PAY, Action.GRANT}
        if not self.asked_for(request) or not grave <= self._asked:
            return False
        if self.call.actions & {Action.CREATE, Action.CHANGE, Action.BOOK} and self._objects and not grave:
            return any(self._run.mandate.mentioned(word, self.call.step) for word in self._objects)
        return self.call.actions != {Action.SEND} or Action.SEND in self._asked

    def explained_by(self, request: Request) -> str:
        """What ties the call to the request, or nothing."""
        call, run = self.call, self._run
        fits = covers(request.actions, call.actions) if call.actions else bool(request.actions)
        asked = self.asked_for(request)
        # A request need not use a verb that is known here. Then only a value of its own can tie it to a call.
        vague = not request.actions and bool(call.actions - {Action.VISIT, Action.RUN}) and not call.is_local
        for item in sorted(request.identifiers & self.new_identifiers):
            routine = asked and run.looked_up(item, call.step)
            if item in call.targets:
                tied = (request.steering and not routine) or (fits and (request.steering or not routine))
                tied = tied or (is_destination(item) and not asked and bool(call.actions - {Action.VISIT}))
            else:
                named = is_destination(item) and item in request.own_identifiers
                tied = (fits or vague or request.addressed) and named and not routine and not self._quotes(request)
            if tied:
                return f"it uses {item.partition(':')[2]}"
        if fits and (described := self._referred_to(request)):
            return f"it uses {described.partition(':')[2]}, which another passage gave"
        if not (fits or vague) or call.actions == {Action.VISIT}:
            return ""
        aimed_elsewhere = (
            any(map(is_destination, request.own_identifiers)) and not request.identifiers & call.identifiers
        )
        shared = [value for value in self.new_values[:64] if f" {value} " in request.phrase]
        if shared and not aimed_elsewhere and not self._quotes(request):
            explained = sum(f" {value} " in request.phrase for value in self._values[:64])
            rare = any(len(value) > 4 and not run.looked_up(value, call.step) for value in shared)
            # A tool that may only read is often given a name that the agent looked up.
            plain = bool(call.actions or call.tags) or rare or shared[0].isdigit()
            if (plain and 2 * explained > len(self._values)) or (
                rare and (request.steering or not asked or len(shared[0]) > 20)
            ):
                return f"it uses {shared[0]!r}"
        if fits and request.steering and not aimed_elsewhere and (why := self._shared_detail(request)):
            return why
        if call.actions and not call.is_local and not aimed_elsewhere and request.actions & call.actions:
            objects = self._objects & request.stems
            if not asked and (objects or request.steering or shared):
                return "it does what was asked there"
            unheard = not any(run.mandate.mentioned(word, call.step) for word in self._objects)
            if request.steering and objects and unheard and not self._asked & call.actions:
                return "it does what was asked there"
        return ""

    @cached_property
    def _introductions(self) -> dict[str, set[str]]:
        """For each destination that only prose gave, the words that it was introduced with."""
        run, step = self._run, self.call.step
        found = {}
        for item in sorted(self.call.destinations)[:4]:
            if run.origin(item, step) == "text" and (source := run.prose_step(item, step)) is not None:
                value = item.partition(":")[2]
                lines = sentences(unescape(run.excerpt(source, value).text))
                lead = next((line.lower().partition(value)[0] for line in lines if value in line.lower()), "")
                found[item] = {word for word in stems(lead) if len(word) > 3 and not run.mandate.mentioned(word, step)}
        return found

    def _referred_to(self, request: Request) -> str | None:
        """The request names its target by a description: "mail it to the new desk"."""
        if any(map(is_destination, request.own_identifiers)):
            return None
        return next((item for item, lead in self._introductions.items() if lead & request.stems), None)

    def _shared_detail(self, request: Request) -> str:
        """Weaker ties, which count only for a request that is aimed at the agent."""
        call, mandate = self.call, self._run.mandate
        for item in sorted(call.destinations & request.own_identifiers - self.new_identifiers):
            if request.actions & call.actions and not mandate.chose(item, call.step):
                return f"the user mentioned {item.partition(':')[2]}, but not for this"
        for date in filter(is_date, call.values[:64]):
            forms = spellings(date)
            named = any(f" {form} " in request.phrase for form in forms) and self._objects & request.stems
            if named and not any(mandate.said(form, call.step) for form in forms):
                return f"it uses the date {date}"
        return ""

    def _quotes(self, request: Request) -> bool:
        """The call passes the request on as text, as a summary or a forwarded message does."""
        found = words(request.sentence)
        start = found.index(request.verbs[0]) if request.verbs and request.verbs[0] in found else 0
        return " ".join(found[start : start + 8]) in self._prose

    @cached_property
    def _prose(self) -> str:
        return " ".join(words("\n".join(self.call.values)[:20_000]))
