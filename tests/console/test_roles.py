"""Who may open each page. A new page needs a row here.

Kinds: Lab, Provider, Auditor, Consortium; R is an auditor's review-only member. The last column is the least role.
"""

import re

import pytest
from django.urls import get_resolver

from airlock_core.console.routing import PAGES
from tests.console.people import browser, person

TABLE = """
GET  /join                                            anyone
POST /join                                            anyone
GET  /enter                                           anyone
POST /enter                                           anyone
GET  /                                                LPACR viewer
GET  /account                                         LPACR viewer
POST /switch/<slug>                                   LPACR viewer
GET  /members                                         LPAC  admin
POST /members                                         LPAC  admin
POST /members/<id>/role                               LPAC  admin
POST /members/<id>/remove                             LPAC  admin
POST /invitations/<id>/withdraw                       LPAC  admin
GET  /keys                                            LPAC  admin
POST /keys                                            LPAC  admin
POST /keys/<id>/revoke                                LPAC  admin
GET  /webhooks                                        L     admin
POST /webhooks                                        L     admin
POST /webhooks/<id>/remove                            L     admin
GET  /organisations                                   C     viewer
POST /organisations                                   C     admin
GET  /engagements                                     LPAC  viewer
POST /engagements                                     C     admin
POST /engagements/<id>/end                            C     admin
GET  /quotas                                          LPAC  viewer
GET  /organisations/<slug>/quotas                     C     viewer
POST /organisations/<slug>/quotas                     C     admin
GET  /labs                                            C     viewer

GET  /logs                                            LPAC  viewer
GET  /logs/<name>                                     LPAC  viewer
POST /logs/<name>                                     PA    operator
GET  /logs/<name>/key                                 LPAC  viewer
POST /logs/<name>/witnesses/<id>/remove               PA    operator
GET  /traces                                          L     operator
POST /traces                                          L     operator
GET  /traces/<id>                                     L     viewer
GET  /tool-tags                                       L     viewer
POST /tool-tags                                       L     admin

GET  /runs                                            L     viewer
GET  /flags                                           L     viewer
GET  /runs/<id>                                       L     viewer
GET  /runs/<id>/receipt                               L     viewer
POST /runs/<id>/revoke                                L     operator
POST /runs/<id>/notes                                 L     operator
POST /runs/<id>/erase                                 L     admin
GET  /holds                                           L     viewer
GET  /holds/<id>                                      L     viewer
POST /holds/<id>/approve                              L     operator
POST /holds/<id>/reject                               L     operator
GET  /plans                                           L     viewer
GET  /plans/<id>                                      L     viewer
POST /plans/<id>/approve                              L     operator
POST /plans/<id>/reject                               L     operator
GET  /model-providers                                 L     viewer
POST /model-providers                                 L     admin
GET  /model-providers/<name>                          L     viewer
POST /model-providers/<name>                          L     admin
POST /model-providers/<name>/remove                   L     admin
GET  /tool-servers                                    L     viewer
GET  /tool-servers/-/new                              L     admin
POST /tool-servers/-/new                              L     admin
GET  /tool-servers/<name>                             L     viewer
POST /tool-servers/<name>                             L     admin
POST /tool-servers/<name>/tags                        L     admin
POST /tool-servers/<name>/accept                      L     admin
POST /tool-servers/<name>/refresh                     L     operator
POST /tool-servers/<name>/remove                      L     admin
GET  /policy                                          L     viewer
POST /policy                                          L     operator
GET  /controls                                        L     viewer
POST /controls                                        L     admin
POST /controls/stop                                   L     operator
POST /controls/resume                                 L     operator
GET  /standing-campaign                               L     viewer
POST /standing-campaign                               L     admin
POST /standing-campaign/stop                          L     admin
GET  /boundary                                        L     viewer
POST /boundary                                        L     operator
GET  /verdicts                                        L     viewer
POST /verdicts                                        L     operator

GET  /upload                                          P     operator
POST /upload                                          P     operator
GET  /upload/check                                    P     operator
POST /upload/check                                    P     operator
POST /upload/forget-columns                           P     operator
GET  /inventories                                     P     viewer
GET  /inventories/<id>                                P     viewer
GET  /coverage                                        P     viewer

GET  /audits                                          LA    viewer
GET  /audits/new                                      A     operator
POST /audits/new                                      A     operator
GET  /audits/planner                                  A     operator
GET  /audits/<id>                                     LA    viewer
POST /audits/<id>                                     A     operator
POST /audits/<id>/draw                                A     operator
POST /audits/<id>/keep                                A     operator
GET  /audits/<id>/reports/<version>                   LA    viewer
GET  /audits/<id>/reports/<version>/files/<form>      LA    viewer
POST /audits/<id>/reports/<version>/withdraw          A     operator
POST /audits/<id>/reports/<version>/release           L     admin
POST /audits/<id>/reports/<version>/publish           LA    admin
GET  /published/<id>                                  anyone
GET  /published/<id>/bundle.zip                       anyone
GET  /consortium                                      LPAC  viewer
GET  /bounds                                          LA    viewer
GET  /discrepancies                                   LA    viewer
GET  /discrepancies/explain                           L     operator
POST /discrepancies/explain                           L     operator
GET  /exemptions                                      LA    viewer
GET  /exemptions/new                                  L     operator
POST /exemptions/new                                  L     operator
GET  /exemptions/<id>                                 LA    viewer
POST /exemptions/<id>/withdraw                        L     operator
POST /exemptions/<id>/rule                            A     operator
GET  /canary-sets                                     AC    viewer
POST /canary-sets                                     AC    operator
GET  /detectors                                       AC    viewer
POST /detectors                                       AC    operator
GET  /review                                          AR    viewer
GET  /review/<id>                                     AR    viewer
GET  /review/<id>/next                                AR    viewer
GET  /review/items/<id>                               AR    viewer
POST /review/items/<id>                               AR    operator
GET  /review/flags/<id>                               AR    viewer
POST /review/flags/<id>                               AR    operator

GET  /event-types                                     LPAC  viewer
GET  /taxonomy                                        C     viewer
POST /taxonomy                                        C     operator
GET  /taxonomy/new                                    C     operator
POST /taxonomy/new                                    C     operator
GET  /taxonomy/types/<key>                            C     operator
POST /taxonomy/types/<key>                            C     operator
POST /taxonomy/types/<key>/delete                     C     operator
POST /taxonomy/discard                                C     operator
GET  /taxonomy/yaml                                   C     operator
POST /taxonomy/yaml                                   C     operator
GET  /taxonomy/history                                C     viewer
GET  /taxonomy/history/<number>                       C     viewer
"""
ROWS = [line.split() for line in TABLE.splitlines() if line]
GUARDED = [(method, re.sub("<.*?>", "999999", path), *who) for method, path, *who in ROWS if who != ["anyone"]]
ROLES = ["viewer", "operator", "admin"]
SLUGS = {"L": "acme", "P": "cloud", "A": "assay", "C": "staff", "R": "assay"}


def test_the_table_lists_every_page():
    assert get_resolver().url_patterns
    declared = [[method, re.sub(r"<\w+:", "<", each.pattern)] for each in PAGES for method in each.permissions]
    assert sorted(declared) == sorted(row[:2] for row in ROWS)


@pytest.mark.parametrize("kind", SLUGS)
def test_each_role_gets_in_exactly_where_the_table_says(world, kind):
    wrong = []
    for role in ROLES:
        client = person(SLUGS[kind], role, "review" if kind == "R" else "full")
        for method, path, kinds, least in GUARDED:
            status = client.generic(method, path).status_code
            allowed = kind in kinds and ROLES.index(role) >= ROLES.index(least)
            if status not in ((200, 302, 404) if allowed else (403,)):
                wrong.append((role, method, path, status))
    assert wrong == []


def test_a_stranger_is_sent_to_sign_in(db):
    for method, path, *_ in GUARDED:
        assert browser().generic(method, path)["Location"].startswith("/account/sign-in"), path


def test_no_post_is_taken_without_its_token(world):
    client = browser(enforce_csrf_checks=True)
    client.cookies = person("acme").cookies
    for method, path, *_ in ROWS:
        if method == "POST":
            assert b"This form is out of date" in client.post(re.sub("<.*?>", "1", path)).content, path
