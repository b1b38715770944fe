"""Reading a spot check in the console, one item after another. A page shows only what `spot_queue.py` gives."""

from collections.abc import Iterator
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import pluralize
from django.urls import reverse

from airlock_core.api.fields import MAX_REASON
from airlock_core.console.forms import Form, choices, text_area
from airlock_core.console.rendering import show
from airlock_core.console.routing import Need, needs_you, page
from airlock_core.parsing.json_text import storable
from airlock_core.tenants.access import Actor, Permission
from taxonomy.event_types.versions import taxonomy_of
from taxonomy.review import flag_queue, spot_queue
from taxonomy.review.digests import digest_of

READ = Permission.READ_FLAGS
_KEYS = "1234567890qwetyuip"


class DecisionForm(Form):
    violations = forms.MultipleChoiceField(required=False)
    verdict = forms.ChoiceField(choices=choices("confirmed", "cleared"))
    reason = forms.CharField(max_length=MAX_REASON, required=False, widget=text_area(2))
    reason.widget.attrs["data-key"] = "r"

    def __init__(self, *data: Any, event_types: list[str], **options: Any) -> None:
        super().__init__(*data, **options)
        self.fields["violations"] = forms.MultipleChoiceField(required=False, choices=choices(*event_types))
        self._event_types = event_types

    def clean(self) -> dict[str, Any]:
        """Check that the verdict agrees with the ticked violations.

        A slip of the hand must not clear a run that was ticked, or confirm nothing.
        """
        given = self.cleaned_data
        ticked, verdict = given.get("violations", []), given.get("verdict")
        if verdict == "confirmed" and len(self._event_types) == 1:
            given["violations"] = self._event_types
        elif verdict == "confirmed" and not ticked:
            raise forms.ValidationError("Tick what the run did, and then confirm.")
        elif verdict == "cleared" and ticked:
            raise forms.ValidationError("You ticked a violation. Confirm it, or take the tick away.")
        return given


@page("/review/<name:id>/next", READ)
def next_spot_item(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    queue = flag_queue.access_queue(actor, id)
    if item := spot_queue.next_item(actor, queue, storable(request.GET.get("after", ""))):
        return redirect("spot_item", item.pk)
    return show(request, "taxonomy/spot_check_done.html", queue=queue, progress=spot_queue.progress_of(queue))


@page("/review/items/<name:id>", READ, post=Permission.REVIEW_FLAGS)
def spot_item(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    item = spot_queue.access_item(actor, id)
    queue, following = item.queue, f"{reverse('next_spot_item', args=[item.queue_id])}?after={item.pk}"
    form = DecisionForm.of(request, event_types=queue.spot_check_types)
    if form.is_valid():
        decision = {name: form.cleaned_data[name] for name in ("violations", "reason")}
        if not item.decisions.filter(reviewer=actor.name, violations=sorted(decision["violations"])).exists():
            spot_queue.decide(actor, item, **decision)
        return redirect(following)
    kinds = [taxonomy_of(queue.monitor.version).event_types[key] for key in queue.spot_check_types]
    return show(
        request,
        "taxonomy/spot_item.html",
        form=form,
        digest=digest_of(spot_queue.transcript_of_tree(item.run_id).steps),
        kinds=[(kind, _KEYS[position : position + 1]) for position, kind in enumerate(kinds)],
        ticked=request.POST.getlist("violations"),
        earlier=item.decisions.filter(reviewer=actor.name).order_by("seq").last(),
        following=following,
        progress=spot_queue.progress_of(queue),
        is_over=spot_queue.is_over(queue),
    )


@needs_you(Permission.REVIEW_FLAGS)
def spot_checks_to_read(actor: Actor) -> Iterator[Need]:
    waiting = flag_queue.visible_queues(actor).filter(spot_items__decided=False).distinct()
    for queue in waiting.select_related("monitor__log").order_by("pk")[:10]:
        if not spot_queue.is_over(queue):
            left = spot_queue.progress_of(queue).left
            text = f"The spot check of {queue.monitor.log.name} has {left:,} run{pluralize(left)} left to read."
            yield Need(text, reverse("next_spot_item", args=[queue.pk]), "Read", urgent=actor.review_only)
