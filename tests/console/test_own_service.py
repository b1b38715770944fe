"""In Chromium, what would disturb a shared service: single sign-on, and publishing a taxonomy."""

import json
import time
from base64 import b32decode

import pytest

pytest.importorskip("playwright")

from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.totp import TOTP
from playwright.sync_api import expect

from tests.console.identity_provider import CLIENT_ID, CLIENT_SECRET, PERSON, identity_provider
from tests.console.visitors import MARKUP, PASSWORD
from tests.servers import Service

pytestmark = pytest.mark.xdist_group("console")


@pytest.fixture(scope="module")
def issuer(tmp_path_factory):
    with identity_provider(tmp_path_factory.mktemp("provider")) as url:
        yield url


@pytest.fixture(scope="module")
def alone(tmp_path_factory, backing, issuer):
    sso = {"ISSUER": issuer, "CLIENT_ID": CLIENT_ID, "CLIENT_SECRET": CLIENT_SECRET, "NAME": "Lab ID"}
    settings = {f"AIRLOCK_OIDC_{name}": value for name, value in sso.items()}
    with Service(tmp_path_factory.mktemp("console"), **backing(), **settings) as service:
        service.start()
        yield service


def invitation(service):
    slug = service.staff.get("/me")["organisation"]
    return json.loads(service.command("org", "invite", slug, "--url", service.url, "--json").stdout)["url"]


def test_single_sign_on_admits_only_the_invited(alone, visitors):
    person = visitors(alone.url)
    person.go("/")
    person.look("sign-in")
    person.press("Sign in with Lab ID")
    person.sees("You need an invitation")
    person.go(invitation(alone))
    person.look("join")
    person.press("Continue with Lab ID")
    person.press(f"Join as {PERSON}")
    person.sees("You have joined")
    person.page.context.clear_cookies()
    person.go("/organisations")
    person.press("Sign in with Lab ID")
    person.sees("Admit an organisation")


def test_a_second_factor_is_asked_for_once_it_is_set_up(alone, visitors):
    person = visitors(alone.url).join(invitation(alone), "careful")
    person.go("/account")
    person.look("account")
    person.follow("Set up two-factor")
    person.follow("Activate")
    person.fill({"Password": PASSWORD})
    person.press("Confirm")
    person.look("totp")
    codes = TOTP(b32decode(person.page.locator("#authenticator_secret").input_value()), 6, SHA1(), 30)
    person.fill({"Authenticator code": codes.generate(time.time()).decode()})
    person.press("Activate")
    person.look("recovery-codes")
    person.page.context.clear_cookies()
    person.go("/")
    person.fill({"Username": "careful", "Password": PASSWORD})
    person.press("Sign in")
    person.go("/members")
    assert "/second-factor/authenticate" in person.page.url
    person.look("second-factor")
    person.fill({"Code": codes.generate(time.time() + 30).decode()})
    person.press("Sign In")
    person.sees("What needs you")


def test_two_editors_do_not_overwrite_each_other_and_the_draft_is_published(alone, visitors):
    first = visitors(alone.url).join(invitation(alone), "first-editor")
    first.tour("empty-staff", but=("/members", "/keys", "/logs", "/event-types", "/canary-sets"))
    first.follow("Members")
    first.fill({"For whom": "a colleague"})
    first.press("Make invitation")
    second = visitors(alone.url).join(first.secret, "second-editor")
    for editor in (first, second):
        editor.follow("Taxonomy editor")
        editor.follow("Budget evasion")
    first.fill({"Definition": f"The first editor's words {MARKUP}"})
    first.press("Save to the draft")
    second.fill({"Definition": "The second editor's words"})
    second.press("Save to the draft")
    second.sees("yours was not saved")
    expect(second.field("Definition")).to_have_value("The second editor's words")
    second.look("taxonomy-conflict")

    first.press("Try on examples")
    first.sees(" 0 failed", f"+ The first editor's words {MARKUP}")
    expect(first.main.locator(".diff")).to_have_count(1)
    first.look("taxonomy-tried")
    first.press("Publish as version 2")
    first.look("taxonomy-version")
    published = {kind["key"]: kind for kind in alone.staff.get("/event-types")["results"]}
    assert published["budget-evasion"]["definition"] == f"The first editor's words {MARKUP}"


def test_the_api_reference_works_under_the_content_security_policy(alone, visitors):
    reader = visitors(alone.url)
    reader.go("/api/docs")
    expect(reader.page.get_by_text("/api/v1/audits").first).to_be_visible()
