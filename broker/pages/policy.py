"""Serves the policy editor. A draft lives only in the form, until it is published."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse

from airlock_core.console.forms import Form, checked, choices, text_area
from airlock_core.console.navigation import Group, Nav
from airlock_core.console.rendering import show
from airlock_core.console.routing import done, page
from airlock_core.errors import Conflict
from airlock_core.tenants.access import Actor, Permission
from broker.api.policies import PolicyBody
from broker.policy import checking, versions
from broker.policy.deciding import MAX_RULES, Effect, Policy
from broker.policy.ready import READY_POLICIES
from evidence.log.appending import appending
from evidence.log.reading import own_log

_REPLAYED_RUNS = 200
_PARTS = ("name", "effect", "when")


class PolicyForm(Form):
    """Edits a policy. Rule 3's condition is the field `when_3`. The last row is always a spare one."""

    version = forms.IntegerField(widget=forms.HiddenInput)
    mode = forms.ChoiceField(choices=[("enforce", "Enforce"), ("observe", "Observe: log holds, and allow them")])

    def __init__(self, policy: Policy, request: HttpRequest) -> None:
        posted, rules = request.POST if request.method == "POST" else None, policy.document["rules"]
        initial = {f"{part}_{n}": rule[part] for n, rule in enumerate(rules, 1) for part in _PARTS}
        super().__init__(posted, initial={**initial, "version": policy.version, "mode": policy.document["mode"]})
        texts = posted or initial
        used = [n for n in range(1, MAX_RULES + 1) if texts.get(f"name_{n}") or texts.get(f"when_{n}")]
        self.numbers = range(1, min(max(used, default=0) + 1, MAX_RULES) + 1)
        for n in self.numbers:
            self.fields |= {
                f"name_{n}": forms.CharField(label=f"Name of rule {n}", required=False),
                f"effect_{n}": forms.ChoiceField(label=f"Effect of rule {n}", choices=choices(*Effect), required=False),
                f"when_{n}": forms.CharField(
                    label=f"Condition of rule {n}", required=False, widget=text_area(2, code=True)
                ),
            }

    def rows(self) -> list[list[forms.BoundField]]:
        return [[self[f"{part}_{n}"] for part in _PARTS] for n in self.numbers]

    def document(self) -> dict[str, Any]:
        given = self.cleaned_data
        self.kept = [n for n in self.numbers if given[f"name_{n}"] or given[f"when_{n}"]]
        rules = [{part: given[f"{part}_{n}"].replace("\r\n", "\n") for part in _PARTS} for n in self.kept]
        return checked(PolicyBody, {"mode": given["mode"], "rules": rules})

    def field_at(self, place: str) -> str | None:
        parts = place.split(".")
        return f"{parts[2]}_{self.kept[int(parts[1])]}" if len(parts) == 3 and parts[2] in _PARTS else None


def _publish(actor: Actor, log_id: int, document: dict[str, Any], began_from: int) -> Policy:
    actor.require(Permission.CONFIGURE_LAB)
    with appending(log_id):
        if (latest := versions.current_policy(log_id).version) != began_from:
            raise Conflict(f"Someone published version {latest} meanwhile. Open the page afresh, and redo your change.")
        return versions.publish_policy(actor, log_id, document)


@page("/policy", Permission.READ_LAB, post=Permission.OPERATE_LAB, nav=Nav("Policy", 20, Group.SET_UP))
def policy(request: HttpRequest, actor: Actor) -> HttpResponse:
    log_id, replay, warnings = own_log(actor).pk, None, []
    current, ready = versions.current_policy(log_id), READY_POLICIES.get(request.GET.get("ready", ""))
    form = PolicyForm(Policy(ready.document, current.version) if ready else current, request)
    if form.is_valid():
        with form.catching():
            if request.POST.get("do") in ("publish", "replay"):
                checking.require_workable(form.document())
                warnings = checking.warnings_for(log_id, form.document())
            if request.POST.get("do") == "publish" and (
                not warnings or request.POST.get("despite") == " ".join(warnings)
            ):
                published = _publish(actor, log_id, form.document(), form.cleaned_data["version"])
                return done(request, f"Version {published.version} decides from the next call on.", "policy")
            if request.POST.get("do") == "replay":
                replay = versions.replay(log_id, form.document(), _REPLAYED_RUNS)
    shown = {"current": current, "replay": replay, "ready": ready, "ready_policies": READY_POLICIES}
    return show(request, "broker/policy.html", form=form, warnings=warnings, **shown)
