"""The service's owner, who holds every key, cannot make a dishonest spot check verify."""

import json

from audit.reports import bundles
from audit.verify import Demands, verify_bundle
from evidence.log.reading import signing_key
from tests.audit.forging import headers_in, members_of, signed_again, with_log, zipped
from tests.audit.spot_checks.checking import Check, many, quiet
from tests.traces import clean


def of_kind(log, kind):
    return [header for header in log if header["kind"] == f"spot-check.{kind}"]


def confirmations(log):
    canaries = {each[0] for header in log for each in header["facts"].get("canaries", ()) if isinstance(each, list)}
    return [each for each in of_kind(log, "decided") if each["facts"]["violations"] and each["run"] not in canaries]


def swap_a_violation_for_a_run_that_was_not_drawn(log):
    decision, listed = confirmations(log)[0], of_kind(log, "items")[0]["facts"]["runs"]
    other = next(each["run"] for each in log if each["kind"] == "run.registered" and each["run"] not in listed)
    listed[listed.index(decision["run"])] = other
    decision.update(run=other, facts={**decision["facts"], "violations": []})


def drop_an_item(log):
    decision = confirmations(log)[0]
    of_kind(log, "items")[0]["facts"]["runs"].remove(decision["run"])
    decision["run"] = of_kind(log, "items")[0]["facts"]["runs"][0]


def change_a_decision(log):
    confirmations(log)[0]["facts"]["violations"] = []


def draw_again(log):
    decision = confirmations(log)[0]
    del decision["run"]
    decision.update(kind="spot-check.drawn", facts={**of_kind(log, "drawn")[0]["facts"], "dice": "better"})


def changed_draw(**facts):
    return lambda log: of_kind(log, "drawn")[0]["facts"].update(facts)


FORGERIES = {
    "chosen sample": (swap_a_violation_for_a_run_that_was_not_drawn, "which its draw gives"),
    "dropped item": (drop_an_item, "which its draw gives"),
    "changed decision": (change_a_decision, "unflagged_confirmed is"),
    "second draw": (draw_again, "a second time"),
    "other seed": (changed_draw(seed="00"), "not the one that the audit committed to"),
    "other dice": (changed_draw(dice="6 6 6"), "which its draw gives"),
    "other root": (changed_draw(root="A" * 43 + "="), "root"),
}


def test_forged_spot_checks_fail(world, tmp_path):
    check = Check(world, [*many(clean, 20), *many(quiet, 20)], read=24).draw().decide()
    members, key = members_of(world.bundle(world.issue(check.audit))), signing_key(world.lab.log)

    def problems_with(forged):
        return " ".join(verify_bundle(zipped(tmp_path / "forged.zip", forged), Demands(world.keys)).problems)

    assert problems_with(with_log(members, key, headers_in(members))) == ""
    for name, (forge, cause) in FORGERIES.items():
        forge(log := headers_in(members))
        assert cause in problems_with(with_log(members, key, log)), name

    older = json.dumps({**json.loads(members[bundles.REPORT]), "format": "airlock-report/1"}).encode()
    assert "format" in problems_with(signed_again({**members, bundles.REPORT: older}, key))
