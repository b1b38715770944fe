"""Shows the state of each log that one may see, and of its witnesses."""

from django import forms
from django.db.models import Count, Exists, Max, OuterRef, Q, QuerySet
from django.http import HttpRequest, HttpResponse

from airlock_core.console.forms import Form
from airlock_core.console.navigation import Group, Nav
from airlock_core.console.rendering import paged, show
from airlock_core.console.routing import action, done, page
from airlock_core.models import Alarm, Kind
from airlock_core.tenants.access import Actor, Permission, Sight, visible_labs
from evidence.formats.notes import VerifierKey
from evidence.log.reading import access_log
from evidence.log.rotation import verifier_keys
from evidence.log.signing import latest_checkpoint
from evidence.models import CONSORTIUM_LOG, Log, SelfCheck, Witness
from evidence.witnesses import cosignatures

READ = Permission.READ_CHECKPOINTS


class WitnessForm(Form):
    key = forms.CharField(label="Its verifier key", max_length=300)
    url = forms.CharField(label="Its URL", max_length=2000, help_text="A C2SP tlog-witness prefix.")


def _refusals() -> QuerySet[Alarm]:
    return Alarm.objects.filter(kind="witness-refused", cleared_at=None)


@page("/logs", READ, nav=Nav("Logs and witnesses", 40, Group.ORGANISATION))
def logs(request: HttpRequest, actor: Actor) -> HttpResponse:
    visible = Log.objects.filter(Q(lab__in=visible_labs(actor, Sight.CHECKPOINTS)) | Q(name=CONSORTIUM_LOG))
    rows = visible.select_related("self_check").annotate(
        enrolled=Count("witnesses"),
        cosigned=Max("witnesses__size"),
        failing=Count("witnesses", filter=Q(witnesses__error__gt="")),
        disputed=Exists(
            _refusals().filter(subject__in=Witness.objects.filter(log=OuterRef(OuterRef("pk"))).values("pk"))
        ),
    )
    checks = actor.organisation.kind != Kind.PROVIDER
    return show(request, "evidence/logs.html", listing=paged(request, rows, "name"), checks=checks)


@page("/logs/<name:name>", READ, post=Permission.WITNESS)
def log_state(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    log, form = access_log(actor, name, Sight.CHECKPOINTS), WitnessForm.of(request)
    if form.is_valid():
        with form.catching():
            cosignatures.enrol(actor, log, VerifierKey.parse(form.cleaned_data["key"]), form.cleaned_data["url"])
            return done(request, "The witness is enrolled. It is sent each new checkpoint.", "log_state", name)
    return show(
        request,
        "evidence/log.html",
        log=log,
        form=form,
        checks=actor.organisation.kind != Kind.PROVIDER,
        check=SelfCheck.objects.filter(log=log).first(),
        disputed=_refusals().filter(subject__in=log.witnesses.values("pk")).exists(),
        checkpoint=latest_checkpoint(log.pk),
        keys=verifier_keys(log),
        witnesses=log.witnesses.select_related("party").order_by("key"),
    )


@action("/logs/<name:name>/witnesses/<name:id>/remove", Permission.WITNESS)
def remove_witness(request: HttpRequest, actor: Actor, name: str, id: str) -> HttpResponse:
    cosignatures.remove_witness(actor, access_log(actor, name, Sight.CHECKPOINTS), id)
    return done(
        request,
        "The witness is removed. If its program still runs, stop it, or it will enrol again.",
        "log_state",
        name,
    )


@page("/logs/<name:name>/key", READ)
def log_key(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    keys = "".join(f"{key}\n" for key in verifier_keys(access_log(actor, name, Sight.CHECKPOINTS)))
    return HttpResponse(keys, "text/plain", headers={"Content-Disposition": 'attachment; filename="log.vkey"'})
