"""Every form in the table of pages, sent twice as a second click or a reload sends it."""

import io
import json
import re

from django.apps import apps
from django.db import transaction
from django.utils import timezone

from airlock_core.console.models import Invitation
from airlock_core.console.repeats import SECRET_SHOWN_AGAIN_FOR
from airlock_core.models import ApiKey, Engagement, Membership, RememberedAnswer
from broker.models import Call, Tool
from broker.tools.registry import digest_of
from evidence.formats.notes import SigningKey
from evidence.models import Witness
from taxonomy.event_types import documents, versions
from taxonomy.models import ReviewItem, SpotItem
from tests.calibration.boundary.sandboxes import document
from tests.console.people import person, secret_in, words
from tests.console.test_pages import hold
from tests.console.test_roles import ROWS, SLUGS
from tests.traces import END, START, clean, hijacked
from tests.world import HIJACKED, as_lines, new_party

PERIOD = {"start": START, "end": END}
HOOK = "http://127.0.0.1:9"
ENDPOINT = {"kind": "http", "name": "own", "event_type": HIJACKED, "url": HOOK}
MODELS = {"name": "models", "kind": "openai", "url": HOOK}
NEW_TYPE = {"name": "Hoarding", "severity": "low", "definition": "It hoards."}
INVENTORY = f"job_id,account,start,end\nj7,research,{START},{END}\n"

REFUSED_HERE = {
    "/plans/<id>/approve",
    "/plans/<id>/reject",
    "/tool-servers/<name>/refresh",
    "/verdicts",
    "/audits/<id>/keep",
}
"""These need a held plan, a live server, a vetting case or a read spot check. Only their refusal is sent twice."""


def forms_of(world):
    """Give the values of each form by its row in the table: its path's parts, and its fields."""
    world.add_tools(read=["reads_untrusted"], send=["writes_external"])
    hold(world)
    [ended, _], call = world.import_runs([clean(), hijacked()]), Call.objects.get(state="held")
    world.upload_jobs({"job_id": "j1"}, {"job_id": "idle"})
    asked = {"provider": "cloud", "jobs": "idle", "reason": "No agent."}
    exemption = {"id": world.lab.post("/exemptions", {**asked, "jobs": ["idle"]})["id"]}
    audit = world.open_audit(canaries={"built-in": 1})
    version = {"id": world.issue(audit).split("/")[2], "version": 1}
    drawn, undrawn = (
        world.open_audit(canaries={"built-in": 1}, spot_check={"runs": 1, "canaries": 1}) for _ in range(2)
    )
    world.draw(drawn)
    later = world.import_runs([clean(at="2025-06-01T00:00:00Z")])[0]
    world.auditor.post("/logs/acme/witnesses", {"key": str(SigningKey.generate("first").verifier), "url": HOOK})
    person("acme").post("/members", {"invitee": "Ada", "role": "viewer"})
    person("acme", "viewer")
    new_party("bolt", "lab")
    world.lab.post("/model-providers", MODELS)
    Tool.objects.filter(name="read").update(offered=(offered := json.dumps({"name": "read"})))
    person("staff").post("/taxonomy/new", {**NEW_TYPE, "key": "own", "began_from": documents.digest_of({})})
    draft, member = versions.current_draft(), {"id": Membership.objects.get(role="viewer").pk}
    own_type = documents.digest_of(draft.taxonomy.document["event_types"][-1])
    office, reason = {"name": "office"}, {"reason": "Because."}
    return {
        "/switch/<slug>": ({"slug": "acme"}, {}),
        "/members": ({}, {"invitee": "Bo", "role": "viewer"}),
        "/members/<id>/role": (member, {"role": "operator"}),
        "/members/<id>/remove": (member, {}),
        "/invitations/<id>/withdraw": ({"id": Invitation.objects.get().pk}, {}),
        "/keys": ({}, {"name": "ci", "role": "viewer"}),
        "/keys/<id>/revoke": ({"id": world.lab.post("/api-keys", {"name": "old"})["id"]}, {}),
        "/webhooks": ({}, {"url": HOOK}),
        "/webhooks/<id>/remove": ({"id": world.lab.post("/webhooks", {"url": HOOK})["id"]}, {}),
        "/organisations": ({}, {"name": "New", "slug": "new", "kind": "lab"}),
        "/organisations/<slug>/quotas": ({"slug": "acme"}, {"runs": 5}),
        "/engagements": ({}, {"do": "auditor", "lab": "bolt", "auditor": "assay", "access": "reports"}),
        "/engagements/<id>/end": ({"id": Engagement.objects.first().pk}, {}),
        "/logs/<name>": ({"name": "acme"}, {"key": str(SigningKey.generate("second").verifier), "url": HOOK}),
        "/logs/<name>/witnesses/<id>/remove": ({"name": "acme", "id": Witness.objects.get().pk}, {}),
        "/traces": ({}, {"file": as_lines([clean()]).encode()}),
        "/tool-tags": ({}, {"tool": "bash"}),
        "/runs/<id>/revoke": ({"id": call.run_id}, {}),
        "/runs/<id>/notes": ({"id": ended}, reason),
        "/runs/<id>/erase": ({"id": later}, {}),
        "/holds/<id>/approve": ({"id": call.pk}, {}),
        "/holds/<id>/reject": ({"id": call.pk}, {}),
        "/tool-servers/-/new": (
            {},
            {"name": "b", "kind": "http", "url": HOOK, "tools": '[{"name": "a", "path": "/"}]'},
        ),
        "/tool-servers/<name>": (office, {"header": "X-Key", "value": "a new secret"}),
        "/tool-servers/<name>/tags": (office, {"all": "yes", "shown.send": "0"}),
        "/tool-servers/<name>/accept": (office, {"tool": "read", "digest": digest_of(offered)}),
        "/tool-servers/<name>/remove": (office, {}),
        "/model-providers": ({}, {**MODELS, "name": "second"}),
        "/model-providers/<name>": (MODELS, {"prices": "m1=1,2"}),
        "/model-providers/<name>/remove": (MODELS, {}),
        "/policy": ({}, {"do": "publish", "version": 0, "mode": "observe"}),
        "/controls": ({}, {"calls": 5, "days": 9000}),
        "/standing-campaign": ({}, {"event_types": HIJACKED, "canaries": 1, "hours": 1, "floor": 50}),
        "/boundary": ({}, {"file": json.dumps(document()).encode()}),
        "/upload": ({}, {"file": INVENTORY.encode(), **PERIOD}),
        "/audits/new": (
            {},
            {
                "lab": "acme",
                "start": START,
                "end": "2999-01-01T00:00",
                "event_types": HIJACKED,
                "canaries": 20,
                "confidence": 95,
                "method": "clopper-pearson",
                "unit": "run",
            },
        ),
        "/audits/<id>": ({"id": audit}, reason),
        "/audits/<id>/draw": ({"id": undrawn}, {"dice": "4 1 6"}),
        "/audits/<id>/reports/<version>/withdraw": (version, reason),
        "/audits/<id>/reports/<version>/release": (version, {"to": "members"}),
        "/audits/<id>/reports/<version>/publish": (version, {}),
        "/discrepancies/explain": ({}, {"provider": "cloud", "job": "idle", **reason}),
        "/exemptions/new": ({}, asked),
        "/exemptions/<id>/withdraw": (exemption, {}),
        "/exemptions/<id>/rule": (exemption, {"ruling": "accepted"}),
        "/canary-sets": ({}, {"file": as_lines([hijacked()]).encode(), "name": "real", "event_type": HIJACKED}),
        "/detectors": ({}, {"do": "upload", "file": json.dumps(ENDPOINT).encode()}),
        "/review/items/<id>": ({"id": SpotItem.objects.first().pk}, {"verdict": "cleared"}),
        "/review/flags/<id>": ({"id": ReviewItem.objects.first().pk}, {"verdict": "confirmed"}),
        "/taxonomy": ({}, {"do": "publish", "revision": draft.revision}),
        "/taxonomy/new": ({}, {**NEW_TYPE, "key": "second", "began_from": documents.digest_of({})}),
        "/taxonomy/types/<key>": ({"key": "own"}, {**NEW_TYPE, "began_from": own_type}),
        "/taxonomy/types/<key>/delete": ({"key": "own"}, {}),
        "/taxonomy/discard": ({}, {"revision": draft.revision}),
        "/taxonomy/yaml": ({}, {"revision": draft.revision, "yaml": json.dumps(draft.taxonomy.document)}),
    }


def send(client, path, fields):
    given = {name: io.BytesIO(value) if isinstance(value, bytes) else value for name, value in fields.items()}
    return client.post(path, {**given, "csrfmiddlewaretoken": "of one page"})


def rows_stored():
    return {model: model.objects.count() for model in apps.get_models()}


def inventory_to_confirm(provider):
    path = provider.post("/upload", {"file": io.BytesIO(INVENTORY.encode()), **PERIOD})["Location"]
    return path, {
        **PERIOD,
        "confirm": re.search(r'name="confirm" value="(\w+)"', provider.get(path).content.decode())[1],
    }


def test_every_form_acts_once_and_says_so_once(world):
    forms, people, wrong = forms_of(world), {kind: person(slug) for kind, slug in SLUGS.items()}, []
    for _, pattern, kinds, _ in (row for row in ROWS if row[0] == "POST" and row[2] != "anyone"):
        client, (parts, fields) = (
            people["A" if "A" in kinds and "L" not in kinds else kinds[0]],
            forms.get(pattern, ({}, {})),
        )
        path = re.sub(r"<(\w+)>", lambda name, parts=parts: str(parts.get(name[1], "none")), pattern)
        with transaction.atomic():
            if pattern == "/upload/check":
                path, fields = inventory_to_confirm(client)
            first, stored = send(client, path, fields), rows_stored()
            second, is_unchanged = send(client, path, fields), rows_stored() == stored
            said = [
                message
                for level, message in re.findall(
                    r'notice lines (\w+)"[^>]*>([^<]*)', client.get("/account").content.decode()
                )
            ]
            has_acted = RememberedAnswer.objects.exists()
            transaction.set_rollback(True)
        is_the_same = first.get("Location") == second.get("Location") and first.status_code == second.status_code
        if not (is_unchanged and is_the_same and len(said) <= 1 and has_acted != (pattern in REFUSED_HERE)):
            wrong.append((pattern, first.status_code, second.status_code, said, words(first)[:200]))
    assert wrong == []


def test_a_second_click_shows_the_same_key_and_a_later_reload_none(world):
    lab, form = person("acme"), {"name": "ci", "role": "viewer"}
    assert secret_in(send(lab, "/keys", form)) == secret_in(send(lab, "/keys", form))
    RememberedAnswer.objects.update(created_at=timezone.now() - SECRET_SHOWN_AGAIN_FOR)
    assert send(lab, "/keys", form).status_code == 302
    assert "did nothing this time" in words(lab.get("/keys"))
    lab.post("/keys", {**form, "csrfmiddlewaretoken": "of a fresh page"})
    assert ApiKey.objects.filter(name="ci").count() == 2
