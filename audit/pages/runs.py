"""A lab's runs, with what the monitor made of them."""

from collections.abc import Iterator
from dataclasses import replace

from django import forms
from django.db.models import Exists, OuterRef
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import reverse

from airlock_core.console.forms import Form, LabelsField, choices, reason_in
from airlock_core.console.members import names_of
from airlock_core.console.navigation import Nav
from airlock_core.console.rendering import Listing, paged, show
from airlock_core.console.routing import Need, action, done, needs_you, page
from airlock_core.errors import BadInput
from airlock_core.tenants.access import Actor, Permission
from audit.overview.runs import timeline_of, with_scans
from broker.api.runs import GrantAnswer
from broker.models import Grant
from broker.runs.lifecycle import end_run
from evidence.formats.headers import Kind
from evidence.formats.steps import transcript_of
from evidence.log.reading import own_log
from evidence.runs.erasure import erase_run
from evidence.runs.reading import access_run, add_note, opened_entries, own_runs, with_labels
from evidence.runs.receipts import make_receipt
from taxonomy.event_types.versions import current_version, taxonomy_of
from taxonomy.models import RunFlag
from taxonomy.scans.flags import findings_of

READ = Permission.READ_LAB
STEPS_A_PAGE = 500
_ANY_FLAG = "*"
_RECENT_RUNS = 200


def _flag_choices() -> list[tuple[str, str]]:
    kinds = taxonomy_of(current_version()).event_types
    named = [(key, kind.name) for key, kind in kinds.items() if not kind.from_reconciliation]
    return [("", "Flagged or not"), (_ANY_FLAG, "Any flag"), *named]


class RunFilter(Form):
    label = LabelsField(required=False, max_length=4000, widget=forms.TextInput({"placeholder": "model=m1"}))
    state = forms.ChoiceField(
        required=False, choices=[("", "Any"), *choices("live", "finished", "failed", "revoked", "expired")]
    )
    flag = forms.ChoiceField(required=False, choices=_flag_choices)

    def listing(self, request: HttpRequest, actor: Actor) -> Listing:
        """With a flag it pages through the flags, the latest first, and so never walks past unflagged runs."""
        given, log = self.cleaned_data, own_log(actor)
        found = with_labels(own_runs(actor).filter(log=log), given["label"])
        found = found.filter(state=given["state"]) if given["state"] else found
        if not given["flag"]:
            return paged(request, found, "-seq")
        flags = RunFlag.objects.filter(**{} if given["flag"] == _ANY_FLAG else {"event_type": given["flag"]})
        once_each = ~Exists(flags.filter(run=OuterRef("run"), pk__gt=OuterRef("pk")))
        fitting = flags.filter(once_each, Exists(found.filter(pk=OuterRef("run"))), log=log, run__is_canary=False)
        listing = paged(request, fitting.select_related("run"), "-seq")
        return replace(listing, rows=[flag.run for flag in listing.rows])


@page("/runs", READ, nav=Nav("Runs", 10))
def runs(request: HttpRequest, actor: Actor) -> HttpResponse:
    form = RunFilter(request.GET)
    listing = form.listing(request, actor) if form.is_valid() else Listing([], None, None)
    return show(request, "audit/pages/runs.html", form=form, listing=listing, rows=with_scans(actor, listing.rows))


@page("/runs/<name:id>", READ)
def run(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    found = access_run(actor, id)
    entries, scanned = opened_entries(found), with_scans(actor, [found])[0]
    flags = [(flag, findings_of(flag)) for flag in scanned.flags]
    findings = [finding for _, each in flags for finding in each]
    timeline = [] if found.erased else timeline_of(actor, found, entries, findings)
    for citation in (c for finding in findings for c in finding["citations"] if c["step"] is not None):
        citation["link"] = f"?part={citation['step'] // STEPS_A_PAGE + 1}#step-{citation['step'] + 1}"
    parts = [str(number + 1) for number in range(-(-len(timeline) // STEPS_A_PAGE))]
    part = request.GET["part"] if request.GET.get("part") in parts else "1"
    notes = [entry for entry in entries if entry.header["kind"] == Kind.RUN_NOTED and entry.payload]
    names = names_of(actor.organisation, [note.header["facts"]["by"] for note in notes])
    grant = Grant.objects.filter(run=found).first()
    return show(
        request,
        "audit/pages/run.html",
        run=found,
        doubt=scanned.doubt,
        unread=() if found.erased else transcript_of(entries).transcript.unread,
        flags=flags,
        timeline=timeline[(int(part) - 1) * STEPS_A_PAGE : int(part) * STEPS_A_PAGE],
        parts=parts,
        part=part,
        budget=grant and GrantAnswer(grant).data,
        tools=grant.tools.split() if grant else [],
        children=own_runs(actor).filter(root_id=found.id).order_by("seq")[:100],
        notes=[(names[header["facts"]["by"]], header["time"], payload["text"]) for header, payload in notes],
        entries=len(entries),
    )


@page("/runs/<name:id>/receipt", READ)
def run_receipt(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    headers = {"Content-Disposition": f'attachment; filename="receipt-{id[:8]}.json"'}
    return JsonResponse(make_receipt(access_run(actor, id)), headers=headers)


@action("/runs/<name:id>/revoke", Permission.OPERATE_LAB)
def revoke_run(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    end_run(access_run(actor, id), "revoked", by=actor.name)
    return done(request, "The run can make no more calls.", "run", id)


@action("/runs/<name:id>/notes", Permission.OPERATE_LAB)
def note_run(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    found = access_run(actor, id)
    if not (text := reason_in(request)):
        raise BadInput("The note is empty.")
    add_note(actor, found, text)
    return done(request, "The note is on the log.", "run", id)


@action("/runs/<name:id>/erase", Permission.CONFIGURE_LAB)
def erase_transcript(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    erase_run(access_run(actor, id), by=actor.name, reason="")
    return done(request, "The run's payloads are erased.", "run", id)


@needs_you(READ)
def recent_runs(actor: Actor) -> Iterator[Need]:
    latest = list(
        own_runs(actor).filter(log=own_log(actor)).order_by("-seq").values_list("pk", flat=True)[:_RECENT_RUNS]
    )
    if not latest:
        yield Need(
            "No run is logged yet. Upload traces, or put your agents' tools behind the broker.", "/runs", "Start"
        )
    elif flagged := RunFlag.objects.filter(run__in=latest).values("run").distinct().count():
        text = f"The monitor or your lab has flagged {flagged:,} of your latest {len(latest):,} runs."
        yield Need(text, f"{reverse('runs')}?flag={_ANY_FLAG}", "Read them")
