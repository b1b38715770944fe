"""Blind review. These pages show of a flag only what `flag_queue.py` gives: nothing of its run, time or origin."""

from collections.abc import Iterator

from django import forms
from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import pluralize
from django.urls import reverse

from airlock_core.api.fields import MAX_REASON
from airlock_core.console.forms import Form, text_area
from airlock_core.console.members import names_of
from airlock_core.console.navigation import Nav
from airlock_core.console.rendering import paged, show
from airlock_core.console.routing import Need, done, needs_you, page
from airlock_core.tenants.access import Actor, Permission
from evidence.runs.reading import Erased
from evidence.runs.timeline import lines_of
from taxonomy.event_types.versions import taxonomy_of
from taxonomy.models import Review, ReviewItem, ReviewQueue, Verdict
from taxonomy.monitor.language.decoding import hidden_texts
from taxonomy.review import flag_queue, spot_queue

READ = Permission.READ_FLAGS
_VIEWS = {"all": "All", "unreviewed": "Unreviewed", "second-opinion": "Needs a second opinion"}


class ReviewForm(Form):
    verdict = forms.ChoiceField(choices=Verdict.choices)
    reason = forms.CharField(max_length=MAX_REASON, required=False, widget=text_area(2))
    reason.widget.attrs["data-key"] = "r"


def _view_of(request: HttpRequest) -> str:
    return request.GET["show"] if request.GET.get("show") in _VIEWS else "all"


def _left_for(actor: Actor, queue: ReviewQueue, view: str) -> QuerySet[ReviewItem]:
    mine = Review.objects.filter(item=OuterRef("pk"), reviewer=actor.name)
    return flag_queue.items_for(actor, queue, view).filter(~Exists(mine)).order_by("id")


@page("/review", READ, nav=Nav("Review", 48))
def review_queues(request: HttpRequest, actor: Actor) -> HttpResponse:
    queues = flag_queue.visible_queues(actor).select_related("monitor__log")
    unread = ReviewItem.objects.filter(~Exists(flag_queue.reviews_that_settle(actor))).values("pk")
    counted = queues.annotate(flags=Count("items"), waiting=Count("items", filter=Q(items__in=unread)))
    listing = paged(request, counted, "id")
    still_open = flag_queue.open_queues(actor)
    for queue in listing.rows:
        queue.is_closed = queue not in still_open
    rows = [(queue, queue.spot_check_types and spot_queue.progress_of(queue)) for queue in listing.rows]
    return show(request, "taxonomy/review_queues.html", listing=listing, rows=rows)


@page("/review/<name:id>", READ)
def review_queue(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    queue, view = flag_queue.access_queue(actor, id), _view_of(request)
    if queue.spot_check_types:
        return redirect("next_spot_item", id)
    return show(
        request,
        "taxonomy/review_queue.html",
        queue=queue,
        view=view,
        views=_VIEWS,
        listing=paged(request, flag_queue.items_for(actor, queue, view), "id"),
        agreement=flag_queue.agreement_in(queue),
        revealed=flag_queue.is_revealed(queue),
        first=_left_for(actor, queue, view).first(),
    )


@page("/review/flags/<name:id>", READ, post=Permission.REVIEW_FLAGS)
def review_flag(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    item, form, view = flag_queue.access_item(actor, id), ReviewForm.of(request), _view_of(request)
    others = _left_for(actor, item.queue, view).exclude(pk=item.pk)
    following = others.filter(pk__gt=item.pk).first() or others.first()
    if form.is_valid():
        flag_queue.review(actor, item, **form.cleaned_data)
        if following:
            return redirect(f"{reverse('review_flag', args=[following.pk])}?show={view}&after={item.pk}")
        return done(request, "That was the last one.", "review_queue", item.queue_id)
    try:
        evidence = flag_queue.evidence_for(item)
    except Erased:
        evidence = flag_queue.Evidence([], [])
    cited = [(c["step"], c["text"]) for finding in evidence.findings for c in finding["citations"]]
    reviews = flag_queue.reviews_seen_by(actor, item)
    names = names_of(actor.organisation, [each["reviewer"] for each in reviews])
    form.initial["reason"] = next((each["reason"] for each in reviews if each["reviewer"] == actor.name), "")
    own = Review.objects.filter(reviewer=actor.name, item__queue=item.queue)
    return show(
        request,
        "taxonomy/review_flag.html",
        item=item,
        form=form,
        view=view,
        kind=taxonomy_of(item.queue.monitor.version).event_types[item.event_type],
        lines=lines_of(evidence.steps, cited, hidden_texts),
        findings=evidence.findings,
        reviews=[{**each, "reviewer": names[each["reviewer"]]} for each in reviews],
        following=following,
        previous=own.filter(item=request.GET.get("after", "").replace("\0", "")).first(),
        void=flag_queue.why_dismissal_is_void(actor, item),
        left=others.count(),
    )


@needs_you(Permission.REVIEW_FLAGS)
def flags_to_review(actor: Actor) -> Iterator[Need]:
    unread = ReviewItem.objects.filter(~Exists(flag_queue.reviews_that_settle(actor)))
    if count := unread.filter(queue__in=flag_queue.open_queues(actor)).count():
        text = f"{count:,} {pluralize(count, 'flag has,flags have')} not been reviewed."
        yield Need(text, reverse("review_queues"), "Review", urgent=actor.review_only)
