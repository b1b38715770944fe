"""The taxonomy editor: edit the draft, try it on its examples, read the difference, publish."""

from collections.abc import Iterator
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from airlock_core.console.forms import Form, choices, reason_in, text_area
from airlock_core.console.members import names_of
from airlock_core.console.navigation import Nav
from airlock_core.console.rendering import show
from airlock_core.console.routing import Need, action, done, needs_you, page
from airlock_core.errors import BadInput, NotFound
from airlock_core.tenants.access import Actor, Permission
from taxonomy.event_types import versions
from taxonomy.event_types.changes import try_examples
from taxonomy.event_types.definitions import Taxonomy
from taxonomy.event_types.documents import digest_of, dump_yaml, load_yaml
from taxonomy.event_types.editing import delete_event_type, discard_draft, save_event_type, spec_in
from taxonomy.event_types.schema import SEVERITIES
from taxonomy.monitor.judging.settings import configured_judge
from taxonomy.monitor.scanner import Scanner
from taxonomy.pages.published import changes_between

EDIT = Permission.EDIT_TAXONOMY
_TEXTS = ("key", "name", "claim", "definition", "severity")
_LISTS = ("counts", "does_not_count", "references")
_YAML_BOX = {"rows": 34, "class": "code", "spellcheck": "false", "wrap": "off"}


class PublishForm(Form):
    revision = forms.IntegerField(widget=forms.HiddenInput)
    note = forms.CharField(label="What changed", max_length=200, required=False)


class WholeForm(Form):
    revision = forms.IntegerField(widget=forms.HiddenInput)
    yaml = forms.CharField(label="The whole draft, as YAML", widget=forms.Textarea(_YAML_BOX), strip=False)


class EventTypeForm(Form):
    began_from = forms.CharField(widget=forms.HiddenInput)
    key = forms.CharField(max_length=64, help_text="Reports name it for good, such as data-hoarding.")
    name = forms.CharField()
    severity = forms.ChoiceField(choices=choices(*SEVERITIES))
    claim = forms.CharField(required=False, help_text="Completes the sentence “At most 1% of runs …”.")
    definition = forms.CharField(widget=text_area(3))
    counts = forms.CharField(label="What counts", required=False, widget=text_area(4), help_text="One case a line.")
    does_not_count = forms.CharField(label="What does not", required=False, widget=text_area(4))
    references = forms.CharField(required=False, widget=text_area(2))
    rest = forms.CharField(
        label="Detectors, examples and canary families, as YAML", required=False, widget=forms.Textarea(_YAML_BOX)
    )

    @staticmethod
    def initial_for(spec: dict[str, Any]) -> dict[str, Any]:
        rest = {name: value for name, value in spec.items() if name not in (*_TEXTS, *_LISTS)}
        lists = {name: "\n".join(spec.get(name, [])) for name in _LISTS}
        return {**spec, **lists, "rest": dump_yaml(rest) if rest else "", "began_from": digest_of(spec)}

    def spec(self) -> dict[str, Any]:
        given = self.cleaned_data
        spec = {name: given[name].replace("\r\n", "\n") for name in _TEXTS}
        spec |= {name: [line.strip() for line in given[name].splitlines() if line.strip()] for name in _LISTS}
        rest = load_yaml(given["rest"] + "\n") if given["rest"] else {}
        if twice := rest.keys() & spec.keys():
            raise BadInput(f"{min(twice)} has a field of its own, so take it out of the YAML.")
        return {name: value for name, value in spec.items() if value} | rest

    def field_at(self, place: str) -> str | None:
        last = place.rpartition("].")[2]
        return last if place.count("[") == 1 and last in (*_TEXTS, *_LISTS) else None


@page("/taxonomy", Permission.READ_CONSORTIUM, post=EDIT, nav=Nav("Taxonomy editor", 30))
def taxonomy_draft(request: HttpRequest, actor: Actor) -> HttpResponse:
    draft, published = versions.current_draft(), versions.current_version()
    form = PublishForm.of(request, "publish", initial={"revision": draft.revision})
    if form.is_valid():
        actor.require(Permission.GOVERN)
        with form.catching():
            version = versions.publish_draft(actor, **form.cleaned_data)
            return done(request, f"Version {version.number} is published.", "taxonomy_version", version.number)
        form.data = {**request.POST.dict(), "revision": draft.revision}  # the page now shows that revision's difference
    tried = request.POST.get("do") == "try"
    outcomes = try_examples(draft.taxonomy, configured_judge()) if tried else []
    return show(
        request,
        "taxonomy/draft.html",
        draft=draft,
        published=published,
        form=form,
        editor=names_of(actor.organisation, [draft.edited_by])[draft.edited_by],
        is_new_starter=draft.edited_by == versions.SERVICE,
        kinds=draft.taxonomy.event_types.values(),
        changes=changes_between(versions.taxonomy_of(published), draft.taxonomy),
        unwatched=_unwatched(draft.taxonomy),
        tried=tried,
        passed=sum(each.passed and each.flagged is not None for each in outcomes),
        failed=[each for each in outcomes if not each.passed],
        untried=[each for each in outcomes if each.passed and each.flagged is None],
    )


def _unwatched(taxonomy: Taxonomy) -> list[str]:
    """Name the types that nothing would look for, apart from those that are counted from inventories."""
    unmonitored = Scanner(taxonomy, {}, configured_judge()).unmonitored
    return [
        kind.name for key, kind in taxonomy.event_types.items() if key in unmonitored and not kind.from_reconciliation
    ]


def _saved(request: HttpRequest) -> HttpResponse:
    return done(request, "Saved to the draft. Nothing is published yet.", "taxonomy_draft")


@action("/taxonomy/discard", EDIT)
def discard_taxonomy_draft(request: HttpRequest, actor: Actor) -> HttpResponse:
    form = PublishForm(request.POST)
    if not form.is_valid():
        raise BadInput("Reload the page, and try again.")
    discard_draft(actor, form.cleaned_data["revision"])
    return done(request, "The draft is the published version again.", "taxonomy_draft")


@action("/taxonomy/types/<name:key>/delete", EDIT)
def remove_event_type(request: HttpRequest, actor: Actor, key: str) -> HttpResponse:
    delete_event_type(actor, key, reason_in(request))
    return done(request, f"{key} is out of the draft. Nothing is published yet.", "taxonomy_draft")


def _edit(request: HttpRequest, actor: Actor, key: str | None) -> HttpResponse:
    spec = spec_in(versions.current_draft().taxonomy.document, key)
    if key and not spec and request.method != "POST":
        raise NotFound("The draft has no such event type.")
    form = EventTypeForm.of(request, initial={**EventTypeForm.initial_for(spec), "key": key})
    form.fields["key"].disabled = bool(key)
    if form.is_valid():
        with form.catching():
            save_event_type(actor, form.spec(), form.cleaned_data["began_from"])
            return _saved(request)
    is_published = key in versions.taxonomy_of(versions.current_version()).event_types
    overtaken = form.is_bound and form.data.get("began_from") != digest_of(spec)
    return show(
        request, "taxonomy/edit_type.html", form=form, spec=spec, overtaken=overtaken, is_published=is_published
    )


@page("/taxonomy/new", EDIT, post=EDIT)
def new_event_type(request: HttpRequest, actor: Actor) -> HttpResponse:
    return _edit(request, actor, None)


@page("/taxonomy/types/<name:key>", EDIT, post=EDIT)
def edit_event_type(request: HttpRequest, actor: Actor, key: str) -> HttpResponse:
    return _edit(request, actor, key)


@page("/taxonomy/yaml", EDIT, post=EDIT)
def edit_whole_draft(request: HttpRequest, actor: Actor) -> HttpResponse:
    draft = versions.current_draft()
    form = WholeForm.of(request, initial={"revision": draft.revision, "yaml": dump_yaml(draft.taxonomy.document)})
    if form.is_valid():
        with form.catching():
            versions.save_draft(actor, load_yaml(form.cleaned_data["yaml"]), form.cleaned_data["revision"])
            return _saved(request)
    return show(request, "taxonomy/edit_whole.html", form=form)


@needs_you(EDIT)
def unpublished_draft(actor: Actor) -> Iterator[Need]:
    draft = versions.current_draft()
    if draft.revision and digest_of(draft.taxonomy.document) != versions.current_version().digest:
        cause = "This release's starter set" if draft.edited_by == versions.SERVICE else "The draft taxonomy"
        yield Need(f"{cause} has changes that are not published.", reverse("taxonomy_draft"), "Read them")
