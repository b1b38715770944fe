"""Invitations, sign-in links, throttling and memberships."""

import pytest
from django.contrib.auth.models import User
from django.utils import timezone

from airlock_core.console.models import CacheEntry, Invitation
from airlock_core.console.recovery import recover
from airlock_core.models import ApiKey, Membership
from evidence.formats.headers import Kind
from evidence.log.reading import consortium_log, headers_of_kind
from tests.console.people import browser, person, secret_in, words

PASSWORD = "a long enough test phrase"


def invited(admin, **terms):
    return secret_in(admin.post("/members", {"invitee": "someone", "role": "viewer", **terms}))


def join(link, name, password=PASSWORD):
    client = browser()
    client.get(link)
    return client, client.post("/join", {"username": name, "password1": password, "password2": password})


def test_an_invitation_works_once_and_gives_its_role(world):
    link = invited(person("acme"))
    assert "too short" in words(join(link, "first", "short")[1])
    client, _ = join(link, "first")
    assert (client.get("/runs").status_code, client.get("/members").status_code) == (200, 403)
    assert join(link, "second")[1].status_code == 404
    assert not User.objects.filter(username="second").exists()


def test_an_expired_invitation_is_refused(world):
    link = invited(person("acme"))
    Invitation.objects.update(expires_at=timezone.now())
    assert "has expired" in words(browser().get(link))


def test_nobody_signs_up_uninvited(db):
    browser().post("/account/sign-up", {"username": "stranger", "password1": PASSWORD, "password2": PASSWORD})
    assert not User.objects.exists()


def test_failed_sign_ins_are_throttled_in_the_database(world):
    join(invited(person("acme")), "guessed")
    for _ in range(5):
        browser().post("/account/sign-in", {"login": "guessed", "password": "wrong"})
    right = {"login": "guessed", "password": PASSWORD}
    assert "Too many" in words(browser().post("/account/sign-in", right))
    CacheEntry.objects.all().delete()
    assert browser().post("/account/sign-in", right).status_code == 302


def test_recovery_ends_sessions_and_its_link_works_once(world):
    old, _ = join(invited(person("acme")), "forgetful")
    link, new = recover("forgetful"), browser()
    assert old.get("/").status_code == 302
    assert new.get(link).status_code == 200
    assert "Set a password" in words(new.post(link, follow=True))
    assert browser().post(link).status_code == 404


def test_membership_changes_are_logged_and_take_effect_at_once(world):
    admin, other = person("acme"), person("acme")
    link, membership = invited(other), Membership.objects.get(user__username=other.name)
    admin.post(f"/members/{membership.pk}/role", {"role": "viewer"})
    assert other.get("/members").status_code == 403
    assert browser().get(link).status_code == 404
    admin.post(f"/members/{membership.pk}/remove")
    assert other.get("/runs").status_code == 403
    logged = [header["facts"] for header in headers_of_kind(consortium_log().pk, Kind.CREDENTIAL_CHANGED)]
    changes = [facts["change"] for facts in logged if facts["who"] == f"user:{membership.user_id}"]
    assert changes == ["added", "changed", "removed"]


def test_the_last_admin_cannot_step_down(world):
    admin = person("acme")
    ApiKey.objects.update(revoked_at=timezone.now())
    assert "last admin" in words(admin.post(f"/members/{Membership.objects.get().pk}/remove", follow=True))


def test_switching_organisation_voids_open_forms(world):
    client = person("acme")
    client.get(invited(person("cloud")))
    client.post("/join")
    assert client.get("/runs").status_code == 403
    before = client.cookies["csrftoken"].value
    client.post("/switch/acme")
    assert client.get("/runs").status_code == 200
    assert client.cookies["csrftoken"].value != before
    assert client.post("/switch/assay").status_code == 404


def test_a_key_is_shown_once_with_its_scope_and_expiry(world):
    admin = person("assay")
    secret = secret_in(admin.post("/keys", {"name": "blind", "role": "operator", "scope": "review", "days": 3}))
    key = ApiKey.objects.get(name="blind")
    assert (key.scope, (key.expires_at - timezone.now()).days) == ("review", 2)
    assert secret not in words(admin.get("/keys"))


@pytest.mark.parametrize(("path", "kind"), [("/nothing", "text/html"), ("/api/v1/nothing", "application/problem+json")])
def test_a_browser_gets_a_page_and_the_api_a_problem_document(db, path, kind):
    response = browser().get(path)
    assert (response.status_code, response["Content-Type"].partition(";")[0]) == (404, kind)
    assert "default-src 'none'" in response["Content-Security-Policy"]
    assert "unsafe" not in response["Content-Security-Policy"]
