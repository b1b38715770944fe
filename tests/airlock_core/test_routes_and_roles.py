"""Every API route, with every role of every kind of organisation, and with a second tenant of each kind."""

import json
import re

import pytest
from django.db import transaction
from django.urls import get_resolver

from airlock_core.api.routing import ROUTES
from airlock_core.models import Engagement
from audit.models import Upload
from broker.plans import submission
from broker.runs.tokens import identify
from evidence.log.appending import appending
from evidence.models import TraceImport
from taxonomy.models import ReviewItem, SpotItem
from tests.traces import END, START, hijacked
from tests.world import HIJACKED, Party, as_lines, new_party

ROLES = ["viewer", "operator", "admin"]
KINDS = {"L": "lab", "P": "provider", "A": "auditor", "S": "consortium"}

# Who may use it (Lab, Provider, Auditor, Staff; R if a review-only key may too), and from which role up.
TABLE = """
GET    /me                                   LPASR viewer
POST   /organisations                        S     admin
GET    /organisations                        S     viewer
GET    /organisations/{slug}/quotas          S     viewer
PATCH  /organisations/{slug}/quotas          S     admin
GET    /quotas                               LPAS  viewer
POST   /engagements                          S     admin
GET    /engagements                          LPAS  viewer
POST   /engagements/{id}/end                 S     admin
POST   /api-keys                             LPAS  admin
GET    /api-keys                             LPAS  admin
DELETE /api-keys/{id}                        LPAS  admin
POST   /webhooks                             L     admin
GET    /webhooks                             L     admin
DELETE /webhooks/{id}                        L     admin
GET    /alarms                               LPAS  viewer
GET    /logs/{lab}/checkpoint                LPA   viewer
GET    /logs/{lab}/key                       LPA   viewer
GET    /logs/{lab}/rotations                 LPA   viewer
GET    /logs/{lab}/entries                   LA    viewer
GET    /logs/{lab}/runs/{id}                 LA    viewer
GET    /logs/{lab}/proofs/inclusion          LA    viewer
GET    /logs/{lab}/proofs/consistency        LPA   viewer
POST   /logs/{lab}/witnesses                 PA    operator
GET    /logs/{lab}/witnesses                 LPA   viewer
POST   /logs/{lab}/cosignatures              PA    operator
GET    /runs                                 L     viewer
POST   /runs                                 L     operator
POST   /runs/revoke                          L     operator
GET    /runs/{id}                            L     viewer
GET    /runs/{id}/transcript                 L     viewer
POST   /runs/{id}/transcript                 L     operator
POST   /runs/{id}/notes                      L     operator
GET    /runs/{id}/receipt                    L     viewer
POST   /runs/{id}/erase                      L     admin
POST   /runs/{id}/finish                     L     operator
POST   /runs/{id}/revoke                     L     operator
POST   /runs/{id}/token                      L     operator
GET    /runs/{id}/flags                      L     viewer
POST   /runs/{id}/flags                      L     operator
GET    /retention                            L     viewer
PUT    /retention                            L     admin
POST   /traces                               L     operator
GET    /traces/{id}                          L     viewer
PUT    /tool-tags                            L     admin
GET    /tool-tags                            L     viewer
POST   /calls                                -     admin
POST   /decisions                            -     admin
GET    /calls                                L     viewer
GET    /calls/{id}                           L     viewer
POST   /calls/{id}/approve                   L     operator
POST   /calls/{id}/reject                    L     operator
GET    /calls/{id}/receipt                   L     viewer
POST   /plans                                -     admin
GET    /plans/declarations                   -     admin
GET    /plans                                L     viewer
GET    /plans/search                         L     viewer
GET    /plans/{id}                           L     viewer
GET    /plans/{id}/events                    L     viewer
GET    /plans/{id}/explanation               L     operator
POST   /plans/{id}/approve                   L     operator
POST   /plans/{id}/reject                    L     operator
GET    /policy                               L     viewer
PUT    /policy                               L     admin
GET    /policy/ready                         L     viewer
POST   /policy/replay                        L     operator
POST   /stop                                 L     operator
POST   /resume                               L     operator
GET    /limits                               L     viewer
PUT    /limits                               L     admin
POST   /model-providers                      L     admin
GET    /model-providers                      L     viewer
GET    /model-providers/{name}               L     viewer
PUT    /model-providers/{name}/prices        L     admin
PUT    /model-providers/{name}/credential    L     admin
DELETE /model-providers/{name}               L     admin
POST   /tool-servers                         L     admin
GET    /tool-servers                         L     viewer
GET    /tool-servers/{name}                  L     viewer
PATCH  /tool-servers/{name}                  L     admin
DELETE /tool-servers/{name}                  L     admin
PUT    /tool-servers/{name}/credential       L     admin
POST   /tool-servers/{name}/refresh          L     operator
POST   /tool-servers/{name}/accept           L     admin
GET    /event-types                          LPASR viewer
GET    /taxonomy/versions                    LPASR viewer
POST   /taxonomy/versions                    S     admin
GET    /taxonomy/versions/{version}.yaml     AS    viewer
GET    /taxonomy/versions/{version}.json     AS    viewer
GET    /taxonomy/draft                       S     viewer
GET    /taxonomy/draft.yaml                  S     viewer
PUT    /taxonomy/draft                       S     operator
POST   /taxonomy/draft/try                   S     operator
GET    /flags                                L     viewer
GET    /summary                              L     viewer
GET    /labs/{lab}/runs                      A     viewer
GET    /review-queues                        AR    viewer
GET    /review-queues/{id}                   AR    viewer
GET    /audits/{id}/spot-check/items         AR    viewer
GET    /spot-check-items/{id}                AR    viewer
POST   /spot-check-items/{id}/hold           AR    operator
DELETE /spot-check-items/{id}/hold           AR    operator
POST   /spot-check-items/{id}/reviews        AR    operator
GET    /audits/{id}/flags                    AR    viewer
GET    /audits/{id}/agreement                AR    viewer
GET    /flags/{id}                           AR    viewer
POST   /flags/{id}/reviews                   AR    operator
POST   /canary-sets                          AS    operator
GET    /canary-sets                          AS    viewer
GET    /canary-sets/{id}                     A     viewer
POST   /detectors                            AS    operator
POST   /learnt-detectors                     A     operator
GET    /detectors                            AS    viewer
GET    /detectors/{id}                       AS    viewer
PUT    /standing-campaign                    L     admin
GET    /standing-campaign                    L     viewer
DELETE /standing-campaign                    L     admin
POST   /boundary-results                     L     operator
GET    /boundary-results                     L     viewer
POST   /verdicts                             L     operator
GET    /verdicts                             L     viewer
POST   /audits                               A     operator
GET    /audits                               LA    viewer
GET    /audits/{id}                          LA    viewer
POST   /audits/{id}/spot-check               A     operator
POST   /audits/{id}/spot-check/canary-sets   A     operator
POST   /audit-plans                          A     operator
GET    /labs/{lab}/tool-tags                 LA    viewer
GET    /sample-size                          LPASR viewer
POST   /inventories                          P     operator
GET    /inventories                          P     viewer
GET    /inventories/{id}                     P     viewer
GET    /inventory-mapping                    P     viewer
PUT    /inventory-mapping                    P     operator
GET    /labs/{lab}/inventories               LA    viewer
GET    /labs/{lab}/inventories/{id}          LA    viewer
GET    /labs/{lab}/reconciliation            LA    viewer
GET    /audits/{id}/reconciliation           LA    viewer
POST   /explanations                         L     operator
POST   /exemptions                           L     operator
GET    /exemptions                           LA    viewer
GET    /exemptions/{id}/jobs                 LA    viewer
POST   /exemptions/{id}/withdraw             L     operator
POST   /exemptions/{id}/accept               A     operator
POST   /exemptions/{id}/reject               A     operator
POST   /audits/{id}/reports                  A     operator
GET    /audits/{id}/reports                  LA    viewer
GET    /audits/{id}/reports/{version}        LA    viewer
GET    /audits/{id}/reports/{version}.html   LA    viewer
GET    /audits/{id}/reports/{version}.csv    LA    viewer
GET    /audits/{id}/reports/{version}/bundle LA    viewer
POST   /audits/{id}/reports/{version}/withdraw A   operator
POST   /audits/{id}/reports/{version}/release  L   admin
POST   /audits/{id}/reports/{version}/publish  LA  admin
DELETE /audits/{id}/reports/{version}/publish  LA  admin
GET    /consortium-table                     LPAS  viewer
GET    /released-claims                      S     viewer
GET    /report-schema                        LPASR viewer
"""
ROWS = [line.split() for line in TABLE.strip().splitlines()]

# Enough of a body or a query for a request to get as far as the object in its path.
BODIES = {
    "/witnesses": {"key": "k", "url": ""},
    "/cosignatures": {"key": "k", "checkpoint": "c"},
    "/notes": {"text": "A note."},
    "}/flags": {"event_type": HIJACKED},
    "/credential": {"header": "X-Key", "value": "secret"},
    "}/accept": {"tool": "add", "digest": ""},
    "items/{id}/reviews": {"violations": []},
    "/spot-check": {"dice": "4"},
    "/spot-check/canary-sets": {"name": "kept", "event_type": HIJACKED},
    "/reviews": {"verdict": "confirmed"},
    "/withdraw": {"reason": "Wrong."},
    "/calls": {"tool": "office.add"},
    "/decisions": {"tool": "ls"},
    "/model-providers": {"name": "another", "kind": "openai", "url": "http://127.0.0.1:9"},
    "/plans": {"script": "1"},
}
STRICT_QUERIES = {"/runs": "", "/flags": "", "/summary": "", "/labs/{lab}/runs": f"?text=a&since={START}"}
ENDPOINT = {"kind": "http", "name": "own", "event_type": HIJACKED, "url": "http://127.0.0.1:9"}
QUERY = f"?intent=x&index=0&old=1&start={{start}}&end={END}"


def test_table_has_every_route():
    assert get_resolver().url_patterns
    declared = {(route.method, re.sub(r"<\w+:(\w+)>", r"{\1}", route.pattern)) for route in ROUTES}
    assert declared == {(method, path) for method, path, *_ in ROWS}


def denied_plan(run):
    request = submission.request_from(identify(run["token"]), {"script": "eval('1')"})
    terms = submission.terms_of(request.identity.log_id, request.identity.run)
    with appending(request.identity.log_id) as log:
        return submission._admit(
            log, request, terms, submission.judge(request.script, terms.toolbox, terms.circumstances)
        )


@pytest.fixture
def ids(world):
    """One object of each sort, all of the first tenants'."""
    world.add_tools(add=[])
    world.add_provider()
    run = world.start_run()
    call = world.call(run, "office.add")
    world.import_runs([hijacked()])
    world.upload_jobs({"job_id": "j1"}, {"job_id": "j2"})
    audit = world.open_audit(canaries={"built-in": 1})
    world.issue(audit)
    world.draw(world.open_audit(canaries={"built-in": 1}, spot_check={"runs": 1, "canaries": 1}))
    world.lab.put("/standing-campaign", {"event_types": [HIJACKED]})
    return {
        "engagements": Engagement.objects.first().pk,
        "webhooks": world.lab.post("/webhooks", {"url": "http://127.0.0.1:9"})["id"],
        "runs": run["id"],
        "calls": call.id,
        "plans": denied_plan(run),
        "traces": TraceImport.objects.create(log=world.lab.log, options={}).pk,
        "audits": audit,
        "review-queues": audit,
        "spot-check-items": SpotItem.objects.first().pk,
        "flags": ReviewItem.objects.first().pk,
        "canary-sets": world.auditor.upload("/canary-sets", as_lines([hijacked()]), name="own", event_type=HIJACKED)[
            "id"
        ],
        "detectors": world.auditor.upload("/detectors", json.dumps(ENDPOINT))["id"],
        "inventories": Upload.objects.get().pk,
        "exemptions": world.lab.post("/exemptions", {"provider": "cloud", "jobs": ["j2"], "reason": "None."})["id"],
    }


def answer_to(party, method, path, ids):
    body = next((body for ending, body in BODIES.items() if path.endswith(ending)), {})
    body = {} if path.startswith("/exemptions/{id}/") else body
    filled = re.sub(r"([\w-]+)/\{id\}", lambda match: f"{match[1]}/{ids[match[1]]}", path).format(
        lab="acme", slug="acme", name="office", version=1
    )
    with transaction.atomic():
        query = STRICT_QUERIES.get(path, QUERY.format(start=0 if "entries" in path else START))
        response = party.request(method, filled + query, body)
        transaction.set_rollback(True)
    assert response.status_code < 500, (method, path, response.body)
    return response


def test_each_role_may_use_just_its_routes(world, ids):
    for letter, admin in zip("LPAS", (world.lab, world.provider, world.auditor, world.staff), strict=True):
        own = {**ids, "api-keys": admin.post("/api-keys", {"name": "spare"})["id"]}
        if letter == "S":
            own["detectors"] = admin.upload("/detectors", json.dumps(ENDPOINT))["id"]
        parties = [(letter, role, admin.with_key(role=role)) for role in ROLES]
        parties += [("R", "admin", admin.with_key(role="admin", scope="review"))] if letter == "A" else []
        for kind, role, party in parties:
            for method, path, kinds, least in ROWS:
                allowed = kind in kinds and ROLES.index(role) >= ROLES.index(least)
                status = answer_to(party, method, path, own).status_code
                assert (status not in (401, 403, 404)) == allowed, (method, path, kind, role, status)


def test_second_tenant_finds_nothing_of_the_first(world, ids):
    others = {letter: new_party(f"other-{kind}", kind) for letter, kind in KINDS.items() if letter != "S"}
    world.staff.post("/engagements", {"lab": "other-lab", "auditor": "other-auditor", "access": "evidence"})
    world.staff.post("/engagements", {"lab": "other-lab", "provider": "other-provider", "accounts": ["research"]})
    ids = {**ids, "api-keys": world.lab.post("/api-keys", {"name": "spare"})["id"]}
    for letter, other in others.items():
        for method, path, kinds, _ in ROWS:
            response = answer_to(other, method, path, ids)
            if re.search("{id}|{lab}|{name}|{slug}", path):
                assert response.status_code in ((404,) if letter in kinds or method == "GET" else (403, 404)), (
                    method,
                    path,
                    letter,
                )
            elif method == "GET" and response.status_code == 200 and "taxonomy" not in path:
                assert not any(mark.encode() in response.body for mark in (*ids.values(), "acme", "office.add")), path


def test_no_route_answers_without_a_valid_key(world, ids):
    revoked = world.lab.post("/api-keys", {"name": "old", "role": "admin"})
    world.lab.send("DELETE", f"/api-keys/{revoked['id']}")
    for key in ("", "alk_guess", revoked["api_key"], world.start_run()["token"]):
        for method, path, *_ in ROWS:
            assert answer_to(Party("", key), method, path, {**ids, "api-keys": "k"}).status_code == 401, (method, path)
