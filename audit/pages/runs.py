"""One of a lab's runs, with what the monitor made of it."""

from collections.abc import Iterator

from django.http import HttpRequest, HttpResponse, JsonResponse

from airlock_core.console.forms import reason_in
from airlock_core.console.members import names_of
from airlock_core.console.rendering import show
from airlock_core.console.routing import Need, action, done, needs_you, page
from airlock_core.errors import BadInput
from airlock_core.tenants.access import Actor, Permission
from audit.overview.runs import timeline_of, with_scans
from broker.api.runs import GrantAnswer, UsageAnswer
from broker.models import Grant
from broker.runs.lifecycle import end_run
from evidence.formats.headers import Kind
from evidence.formats.steps import transcript_of
from evidence.log.reading import own_log
from evidence.runs.erasure import erase_run
from evidence.runs.reading import access_run, add_note, opened_entries, own_runs
from evidence.runs.receipts import make_receipt
from taxonomy.scans.flags import findings_of

READ = Permission.READ_LAB
STEPS_A_PAGE = 500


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
        usage=grant and UsageAnswer(grant).data,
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
    if not own_runs(actor).filter(log=own_log(actor)).exists():
        yield Need(
            "No run is logged yet. Upload traces, or put your agents' tools behind the broker.", "/runs", "Start"
        )
