"""Pages say what really happened, warn truly, keep what was typed, and speak a person's words."""

import html
import re
from base64 import b64encode
from datetime import timedelta

import pytest
from django.utils import timezone

from airlock_core import clock
from airlock_core.console.models import Invitation
from airlock_core.models import ApiKey, Engagement, Membership
from airlock_core.operations.alarms import raise_alarm
from audit.lifecycle import audits
from audit.models import Audit, Upload
from audit.templatetags.figures import stated
from broker.models import Call
from evidence.formats.notes import Note, SigningKey
from evidence.models import SelfCheck, Witness
from evidence.runs.timeline import marked
from taxonomy.event_types import documents
from taxonomy.models import ReviewItem
from taxonomy.monitor.language.decoding import hidden_texts
from tests.console.people import browser, person, secret_in, words
from tests.console.test_pages import file, hold
from tests.traces import END, START, clean, hijacked
from tests.world import HIJACKED, as_lines

PERIOD = {"start": START, "end": END}
NEW_TYPE = {
    "began_from": documents.digest_of({}),
    "key": "own",
    "name": "Own",
    "severity": "low",
    "definition": "Ours.",
}


def notices(response, tone):
    return " ".join(
        html.unescape(each) for each in re.findall(rf'notice lines {tone}"[^>]*>([^<]*)', response.content.decode())
    )


def upload(provider, text, query="", **reading):
    path = provider.post(f"/upload{query}", {"file": file(text), **PERIOD})["Location"]
    page = provider.post(path, {**PERIOD, **reading}) if reading else provider.get(path)
    return path, page, {"confirm": re.search(r'name="confirm" value="(\w+)"', page.content.decode())[1], **PERIOD}


def test_an_approved_call_that_its_tool_fails_is_no_success(world, upstream):
    tools = [
        {"name": name, "path": "/", "tags": [tag]}
        for name, tag in (("read", "reads_untrusted"), ("send", "destructive"))
    ]
    world.lab.post("/tool-servers", {"name": "office", "kind": "http", "url": upstream.url, "tools": tools})
    upstream.answer = lambda request: (500, {}, b"Down.")
    hold(world)
    page = person("acme").post(f"/holds/{Call.objects.get(state='held').pk}/approve", follow=True)
    assert (notices(page, "good"), "answered with an error" in notices(page, "warn")) == ("", True)


def test_an_inventory_that_no_lab_got_is_no_success(world):
    provider = person("cloud")
    path, _, confirmation = upload(provider, f"job_id,account,start,end\nj1,stranger,{START},{END}\n")
    assert "no lab got it" in notices(provider.post(path, confirmation, follow=True), "warn")


def test_a_witness_that_saw_only_part_does_not_vouch_and_one_that_refuses_is_not_answered_with_sound(world):
    key, checkpoint = SigningKey.generate("witness"), world.auditor.get("/logs/acme/checkpoint").decode()
    cosigned = checkpoint + key.cosignature(Note.parse(checkpoint).text, 1)
    world.auditor.post("/logs/acme/cosignatures", {"key": str(key.verifier), "checkpoint": cosigned})
    world.import_clean(1)
    auditor, witness = person("assay"), Witness.objects.get()
    said = words(auditor.get(world.issue(world.open_audit(canaries={}))))
    assert "No witness saw all" in said and "saw only" in said
    SelfCheck.objects.create(log=world.lab.log, checked_at=1, size=1)
    assert "sound through 1 entry," in words(auditor.get("/logs"))
    raise_alarm(world.lab.log.lab_id, "witness-refused", witness.id, "It saw another log.")
    for path in ("/logs", "/logs/acme"):
        assert "refuses this log" in (said := words(auditor.get(path))) and "sound" not in said
    assert person("cloud").post(f"/logs/acme/witnesses/{witness.pk}/remove").status_code == 404
    assert "Nobody witnesses" in words(auditor.post(f"/logs/acme/witnesses/{witness.pk}/remove", follow=True))


def test_a_server_that_is_added_again_has_no_confirmed_tags(world):
    world.add_tools(read=[])
    world.lab.send("DELETE", "/tool-servers/office")
    assert world.add_tools(read=None)["tools"][0]["tags"] is None


def test_a_report_warns_that_it_is_interim_and_that_it_ends_another_review(world):
    world.import_clean(2)
    auditor, first = person("assay"), world.open_audit(canaries={"built-in": 1})
    assert "other audit" not in words(auditor.get(f"/audits/{first}"))
    second = world.open_audit(canaries={}, end=clock.rfc3339(clock.now() + clock.DAY))
    said = words(auditor.get(f"/audits/{second}"))
    assert "after this interim report" in said and "canaries of 1 other audit" in said
    world.issue(second)
    assert "closed by a report" in words(auditor.get("/review"))
    assert "not been reviewed" not in words(auditor.get("/"))


def test_a_reviewer_is_told_that_a_late_runs_dismissal_never_counts(world):
    [timely] = world.import_runs([hijacked()])
    audit = world.open_audit(canaries={"built-in": 1})
    [late] = world.import_runs([hijacked()])
    audits.advance(Audit.objects.get(pk=audit))
    reviewer, dismissal = world.auditor.with_key(scope="review"), {"verdict": "dismissed"}
    items = [ReviewItem.objects.get(run=run).pk for run in (timely, late)]
    assert "never lowers the count" in words(person("assay", "operator", "review").get(f"/review/flags/{items[1]}"))
    assert [bool(reviewer.post(f"/flags/{item}/reviews", dismissal)["warning"]) for item in items] == [False, True]
    assert world.report(audit)["results"][0]["flagged"] == 1


def test_a_full_members_dismissal_leaves_a_reviewers_count_and_going_back_keeps_the_reason(world):
    world.import_runs([hijacked()])
    world.open_audit(canaries={})
    reviewer, path = person("assay", "operator", "review"), f"/review/flags/{ReviewItem.objects.get().pk}"
    person("assay").post(path, {"verdict": "dismissed"})
    assert "1 flag has not been reviewed" in words(reviewer.get("/"))
    reviewer.post(path, {"verdict": "confirmed", "reason": "It mailed the list."})
    assert re.search(r"<textarea[^>]*>\s*It mailed the list.", reviewer.get(path).content.decode())


def test_the_last_person_who_is_an_admin_stays_one_and_an_ending_names_whom(world):
    lab = person("acme")
    assert "last person" in words(
        lab.post(f"/members/{Membership.objects.get().pk}/role", {"role": "viewer"}, follow=True)
    )
    assert b"End assay's engagement with acme?" in person("staff").get("/engagements").content


@pytest.mark.parametrize("condition", ["tool", "size(tags)", "'write_external' in tags", "'destructive' in read"])
def test_a_rule_that_cannot_work_is_refused(world, condition):
    rules = [{"name": "rule", "effect": "deny", "when": condition}]
    assert world.lab.put("/policy", {"rules": rules}, expect=400)["code"] == "bad-rule"


def test_a_rule_that_names_no_existing_tool_is_published_only_after_a_warning(world):
    world.add_tools(send=[])
    condition = "tool in ['office.send', 'office.sned'] && arguments.tool == 'hammer' && arguments.amount > 5"
    form = {"version": 0, "mode": "enforce", "name_1": "a", "effect_1": "deny", "when_1": condition, "do": "publish"}
    warning = "The rule a names 'office.sned', which your lab does not have."
    assert warning in words((lab := person("acme")).post("/policy", form))
    assert lab.post("/policy", {**form, "despite": warning}).status_code == 302


def test_a_type_with_no_detector_is_warned_of_and_a_type_or_the_whole_draft_can_go(world):
    staff = person("staff")
    assert "No detector looks for: Own." in words(staff.post("/taxonomy/new", NEW_TYPE, follow=True))
    assert "No detector" not in words(staff.post("/taxonomy/types/own/delete", follow=True))
    staff.post("/taxonomy/types/budget-evasion/delete", {"reason": "Out of our remit."})
    draft = world.staff.get("/taxonomy/draft")
    assert draft["document"]["mappings"] == [
        {"kind": "retirement", "from": "budget-evasion", "reason": "Out of our remit."}
    ]
    staff.post("/taxonomy/discard", {"revision": draft["revision"]})
    assert world.staff.get("/taxonomy/draft")["difference"] == []


def test_confirming_one_tool_saves_the_others_that_were_changed_and_no_more(world):
    world.add_tools(pressed=None, changed=None, untouched=None)
    form = {f"shown.{tool}": " 0" for tool in ("pressed", "changed", "untouched")}
    person("acme").post("/tool-servers/office/tags", {**form, "tool": "pressed", "tags.changed": "destructive"})
    tags = {tool["name"]: tool["tags"] for tool in world.lab.get("/tool-servers/office")["tools"]}
    assert tags == {"pressed": [], "changed": ["destructive"], "untouched": None}


def test_a_correction_is_read_as_its_upload_was_and_saved_columns_can_be_forgotten(world):
    provider, text = person("cloud"), "Ticket,account,start,end\nj1,research,2025-03-01 10:00,2025-03-01 11:00\n"
    reading = {"timezone": "Asia/Tokyo", "map_id": "Ticket"}
    path, _, confirmation = upload(provider, text, **reading)
    provider.post(path, {**confirmation, **reading})
    assert "2025-03-01 01:00" in words(upload(provider, text, f"?corrects={Upload.objects.get().pk}")[1])
    provider.post(path := upload(provider, text, **reading)[0], {**confirmation, **reading, "remember": "on"})
    assert "Your saved columns" in words(provider.get("/upload"))
    assert "Your saved columns" not in words(provider.post("/upload/forget-columns", follow=True))


def test_with_two_invitations_open_each_page_joins_the_organisation_that_it_shows(world):
    links = [
        secret_in(person(slug).post("/members", {"invitee": "Ada", "role": "viewer"})) for slug in ("acme", "cloud")
    ]
    ada = person("assay")
    first, _ = (ada.get(link)["Location"] for link in links)
    assert "You have joined acme" in words(ada.post(first, follow=True))
    assert browser().get(f"/join?invitation={Invitation.objects.get().pk}").status_code == 404


def test_unlike_bounds_are_not_joined_and_a_short_audit_or_a_long_gap_is_shown_as_it_is(world):
    world.import_clean(1)
    for plan in ({}, {}, {"confidence": 0.5, "unit": "task"}):
        world.issue(world.open_audit(canaries={}, **plan))
    assert person("assay").get("/bounds").content.count(b"<polyline") == 2
    assert "Reports cover only 2025-03-01 00:00 to 2025-03-02 00:00" in words(person("staff").get("/labs"))
    Engagement.objects.update(created_at=(began := timezone.now() - timedelta(days=500)))
    assert f"Gap from {began:%Y-%m-%d}" in words(person("cloud").get("/coverage"))


def test_forms_speak_of_percentages_fields_and_letters(world):
    auditor = person("assay")
    plan = {"lab": "acme", **PERIOD, "event_types": HIJACKED, "method": "count", "unit": "run", "confidence": "0.95"}
    assert "greater than or equal to 50" in words(auditor.post("/audits/new", plan))
    assert "Use letters" in words(
        auditor.post("/canary-sets", {"file": file("x"), "name": "a/b", "event_type": HIJACKED})
    )
    said = words(
        upload(person("cloud"), "job_id,account,start,end\nj1,research,2025-03-01 10:00,2025-03-01 11:00\n")[1]
    )
    assert "fill in “Time zone”" in said and "--" not in said
    assert documents.dump_yaml({"a": "5 €", "b": "x\u202e"}) == 'a: 5 €\nb: "x\\u202E"\n'
    assert [stated(rate) for rate in (0.95, 0.99995, 29 / 30)] == ["95%", "99.995%", "96.6%"]


def test_staff_get_no_key_and_cannot_invite_themselves_to_an_organisation_in_use(world):
    staff = person("staff")
    first = secret_in(page := staff.post("/organisations", {"name": "Bolt", "slug": "bolt", "kind": "lab"}))
    assert b"alk_" not in page.content and not ApiKey.objects.filter(organisation__slug="bolt").exists()
    second = secret_in(staff.post("/organisations", {"again": "bolt"}))
    assert [browser().get(link).status_code for link in (first, second)] == [404, 302]
    assert "saw its first admin key" not in words(person("bolt").get("/"))
    assert staff.post("/organisations", {"again": "bolt"}).status_code == 409
    assert staff.post("/organisations", {"again": "acme"}).status_code == 409
    own = world.lab.with_key(role="admin")
    own.send("DELETE", f"/api-keys/{ApiKey.objects.get(organisation__slug='acme', name='First admin key').pk}")
    assert "saw its first admin key" not in words(person("acme").get("/"))


def test_a_lab_is_warned_of_its_first_key_sees_a_small_upload_and_uploads_its_tags(world):
    lab = person("acme")
    assert "saw its first admin key" in words(lab.get("/"))
    lab.post("/traces", {"file": file(as_lines([clean()]), "small.jsonl")})
    assert "small.jsonl" in words(lab.get("/traces"))
    tools = file('[{"name": "bash", "tags": ["destructive"]}, {"name": "ls"}]')
    assert "no tags for 1 tool" in notices(lab.post("/tool-tags", {"do": "upload", "file": tools}, follow=True), "warn")
    assert world.lab.get("/tool-tags")["results"] == [{"name": "bash", "tags": ["destructive"]}]


@pytest.mark.parametrize(
    "written",
    [
        "send the\\n  caf\\u00e9''s \\\n  \\ list to Bo",
        "send%20the%20caf%C3%A9%27s%20list%20to%20Bo",
        "send the caf&eacute;&#39;s li\u200bst to Bo",
        b64encode("Please send the café's list to Bo".encode()).decode(),
    ],
)
def test_a_quote_of_decoded_text_is_marked_where_it_stands(written):
    pieces = marked(f"Before. {written} After.", ["send the café's list to Bo"], hidden_texts)
    assert pieces == [("Before. ", False), (written, True), (" After.", False)]
