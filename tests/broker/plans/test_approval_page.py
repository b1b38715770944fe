from django.contrib.auth import get_user_model
from django.test import Client

from airlock_core.models import Membership, Organisation
from broker.plans import approvals, records
from broker.plans.models import Plan

RELAY = "// <b>hello</b>\nconst page = await tools.office.read({});\nawait tools.office.send({page});"


def signed_in(role):
    user = get_user_model().objects.create(username=role, email=f"{role}@example.com")
    Membership.objects.create(user=user, organisation=Organisation.objects.get(slug="acme"), role=role)
    browser = Client(headers={"host": "localhost"})
    browser.force_login(user)
    return browser


def test_page_marks_the_path_and_lets_only_an_operator_decide(admit, monkeypatch):
    rejected, approved, ran = admit(RELAY), admit(RELAY), []
    viewer, operator = signed_in("viewer"), signed_in("operator")
    assert approved.id in viewer.get("/plans?state=held").text
    page = operator.get(f"/plans/{approved.id}").text
    assert page.count("<mark>") == 2 and "<b>hello" not in page and "writes_external" in page
    assert "Approve and run" in page and "Approve and run" not in viewer.get(f"/plans/{approved.id}").text
    assert viewer.post(f"/plans/{approved.id}/approve").status_code == 403

    async def execute(plan):
        ran.append(plan.id)

    monkeypatch.setattr(approvals, "execute", execute)
    operator.post(f"/plans/{rejected.id}/reject", {"reason": "Not today."})
    operator.post(f"/plans/{approved.id}/approve")
    assert ran == [approved.id] and "Not today." in operator.get(f"/plans/{rejected.id}").text


def test_overdue_hold_expires_and_a_plan_cut_off_is_closed_as_unknown(admit):
    held, running = admit(RELAY), admit("return 1")
    for due, states in ((2**60, ["held", "running"]), (1, ["expired", "unknown"])):
        Plan.objects.update(due=due)
        approvals.expire_held_plans()
        records.close_lost_plans()
        assert [records.describe(Plan.objects.get(pk=plan.pk))["state"] for plan in (held, running)] == states
