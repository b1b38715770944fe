"""The public page's check of a bundle, in Chromium, from a saved file and with no network."""

import csv
import json
import zipfile
from base64 import b64encode
from random import Random

import pytest

pytest.importorskip("playwright")

from playwright.sync_api import expect

from audit.publishing.public_page import public_page
from audit.reports.bundles import Bundle, opinion_member
from audit.reports.envelopes import OPINION_PREDICATE, sign_statement
from evidence.formats.merkle import Frontier, consistency_spans, leaf_hash
from evidence.formats.notes import SigningKey, b64, read_verifier_keys
from tests.audit.forging import KEY, headers_in, members_of, own_bundle, signed_again, with_log, zipped
from tests.audit.publishing.stored import BUNDLES
from tests.support import ROOT

STATUS = {"address": "https://airlock.example/published/1", "now": "2026-01-01T00:00:00Z"}
CHECK = """async ([encoded, changes]) => {
  const keys = document.getElementById("keys").value.split("\\n");
  const verdicts = [];
  for (const [at, byte] of changes) {
    const bytes = fromBase64(encoded);
    bytes[at] = byte ?? bytes[at];
    const { verdict, problem } = await new BundleCheck(bytes, keys, compareWithPage).run();
    verdicts.push(problem ?? verdict);
  }
  return verdicts;
}"""


@pytest.fixture
def page(chromium):
    context = chromium.new_context(offline=True)
    yield context.new_page()
    context.close()


def keys_of(bundle):
    return read_verifier_keys(str(bundle.with_suffix(".vkey")))


def open_saved(page, folder, members, keys, edit=str):
    (saved := folder / "report.html").write_text(
        edit(public_page(members["report.json"], list(map(str, keys)), STATUS))
    )
    page.goto(saved.as_uri())


def verdicts(page, bundle, changes=((0, None),)):
    return page.evaluate(CHECK, [b64encode(bundle.read_bytes()).decode(), list(map(list, changes))])


def test_it_accepts_the_stored_bundles_of_both_formats(page, tmp_path):
    for name, bundle in BUNDLES.items():
        open_saved(page, tmp_path, members_of(bundle), keys_of(bundle))
        page.get_by_label("Bundle").set_input_files(bundle)
        expect(page.locator("#outcome"), name).to_contain_text("passes every check")


@pytest.mark.parametrize("name", ["vouched", "format-2"])
def test_it_fails_each_one_byte_change_that_verify_fails(page, tmp_path, name):
    """Every byte of the archive's own records is changed in one of the two, and a sample of the packed members."""
    bundle, random = BUNDLES[name], Random(name)
    content, keys = bundle.read_bytes(), keys_of(bundle)
    with zipfile.ZipFile(bundle) as archive:
        headers = [at for each in archive.infolist() for at in range(each.header_offset, each.header_offset + 66)]
        records = [*headers, *range(archive.start_dir, len(content))]
    places = [*records[name == "vouched" :: 2], *random.sample(range(len(content)), 40)]
    changes = [(at, content[at] ^ random.choice([1, 0x40, 0x80, 0xFF])) for at in places]
    open_saved(page, tmp_path, members_of(bundle), keys)
    found = verdicts(page, bundle, changes)
    assert found.count("passed") < len(found) / 2
    for (at, byte), verdict in zip(changes, found, strict=True):
        if verdict == "passed":
            (changed := tmp_path / "changed.zip").write_bytes(content[:at] + bytes([byte]) + content[at + 1 :])
            opened = Bundle(changed)  # `verify` sees the archive only through this, so the same members verify alike
            assert {member: opened.read(member) for member in opened.names} == members_of(bundle)


def test_it_fails_a_changed_byte_of_any_member_of_a_countersigned_bundle(page, tmp_path):
    bundle, auditor, random = BUNDLES["vouched"], SigningKey.generate("prüfer.example"), Random(0)
    members = members_of(bundle)
    opinion = sign_statement(auditor, {"report.json": Bundle(bundle).digest("report.json")}, OPINION_PREDICATE, {})
    members[opinion_member(str(auditor.verifier))] = opinion
    open_saved(page, tmp_path, members, keys_of(bundle))
    assert verdicts(page, zipped(tmp_path / "same.zip", members)) == ["passed"]
    for name, content in members.items():
        for at in random.sample(range(len(content)), 25 if name.endswith("dsse.json") else 2):
            changed = {**members, name: content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]}
            assert verdicts(page, zipped(tmp_path / "changed.zip", changed)) != ["passed"], (name, at)


def test_it_fails_what_the_keys_holder_forged_and_a_page_that_shows_something_else(page, tmp_path):
    def verdict(members, keys=(KEY.verifier,), edit=str):
        open_saved(page, tmp_path, members, keys, edit)
        return verdicts(page, zipped(tmp_path / "forged.zip", members))[0]

    honest = own_bundle()
    report = json.loads(honest["report.json"])
    assert verdict(honest) == "passed"
    assert "not signed by the key above" in verdict(honest, [SigningKey.generate("log").verifier])
    assert "does not show what was signed" in verdict(
        honest, edit=lambda html: html.replace("% confidence", "9% confidence")
    )
    assert "leaves out" in verdict(honest, edit=lambda html: html.replace('data-signed="results.0.claim"', ""))
    report["results"][0]["upper"] /= 2
    assert "does not follow" in verdict(signed_again({**honest, "report.json": json.dumps(report).encode()}, KEY))
    lines = honest["log.jsonl"].splitlines(keepends=True)
    assert "chain breaks" in verdict(signed_again({**honest, "log.jsonl": b"".join(lines[:3] + lines[4:])}, KEY))
    assert "another log" in verdict(with_log(honest, KEY, headers_in(honest)[:-1]))


def test_its_bounds_are_the_reference_values(page, tmp_path):
    open_saved(page, tmp_path, members_of(BUNDLES["jobs"]), [])
    with (ROOT / "tests/audit/bounds/reference.csv").open() as file:
        rows = [{name: float(value) for name, value in row.items()} for row in csv.DictReader(file)]
    results = [
        {**row, "method": method, "upper": row[method] / (row["runs"] + row["unlogged"] if method == "count" else 1)}
        for row in rows
        if 0 < row["runs"] + row["unlogged"] <= 10**8
        for method in ("clopper-pearson", "melded", "anytime", "count")
    ]
    assert page.evaluate("results => results.filter(result => !isItsBound(result))", results) == []
    lowered = [{**result, "upper": result["upper"] * 0.999} for result in results if result["upper"]]
    assert page.evaluate("results => results.filter(isItsBound)", lowered) == []


def test_its_proofs_of_consistency_are_the_logs(page, tmp_path):
    def root(start, end):
        tree = Frontier()
        for number in range(start, end):
            tree.add(leaf_hash(bytes([number])))
        return b64(tree.root())

    open_saved(page, tmp_path, members_of(BUNDLES["jobs"]), [])
    proofs = [
        [old, root(0, old), size, root(0, size), [root(*span) for span in consistency_spans(old, size)]]
        for size in range(1, 20)
        for old in range(1, size + 1)
    ]
    check = """proofs => Promise.all(proofs.map(([old, before, size, after, proof]) =>
      isConsistent({size: old, root: fromBase64(before)}, {size, root: fromBase64(after)}, proof.map(fromBase64))))"""
    assert all(page.evaluate(check, proofs))
    assert not any(page.evaluate(check, [[old, root(1, old + 1), *rest] for old, _, *rest in proofs]))
