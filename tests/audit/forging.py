"""Bundles as someone would tamper with them: with no key, or as the service's owner, with every key."""

import json
import tempfile
import zipfile
from functools import cache
from hashlib import sha256
from pathlib import Path

from audit.reports import bundles
from audit.reports.envelopes import REPORT_PREDICATE, open_statement, sign_statement
from audit.verify import Demands, verify_bundle
from evidence.formats.checkpoints import TreeHead
from evidence.formats.headers import canonical
from evidence.formats.merkle import Frontier, leaf_hash
from evidence.formats.notes import SigningKey
from tests.support import ROOT

KEY = SigningKey("log", bytes(32))


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def signed_again(members, key, predicate=None):
    signed = open_statement(members.pop(bundles.ENVELOPE), None, REPORT_PREDICATE, "")
    predicate = signed.predicate if predicate is None else predicate
    digests = {name: sha256(content).hexdigest() for name, content in members.items()}
    return {**members, bundles.ENVELOPE: sign_statement(key, digests, REPORT_PREDICATE, predicate)}


def rechained(headers):
    """Each header with its leaf and completed hashes, numbered and linked anew; and the tree."""
    tree, previous, rows = Frontier(), bytes(32), []
    for seq, header in enumerate(headers):
        leaf = canonical({**header, "seq": seq, "prev": previous.hex()})
        previous = leaf_hash(leaf)
        rows.append((leaf, tree.add(previous)))
    return rows, tree


def headers_in(members):
    return [json.loads(line) for line in members[bundles.LOG].splitlines()]


def with_log(members, key, headers):
    rows, tree = rechained(headers)
    checkpoint = key.sign_note(TreeHead(key.name, tree.size, tree.root()).text)
    changed = {bundles.LOG: b"".join(leaf + b"\n" for leaf, _ in rows), bundles.CHECKPOINT: checkpoint.encode()}
    return signed_again({**members, **changed}, key)


def with_log_rewritten(members, key, rewrite):
    rewrite(headers := headers_in(members))
    return with_log(members, key, headers)


def own_bundle():
    """The members of the first release's bundle, as if its log had been opened with `KEY`."""
    return dict(_own_bundle())


@cache
def _own_bundle():
    members = members_of(ROOT / "tests/baseline/bundle.zip")
    members = with_log_rewritten(members, KEY, lambda log: log[0]["facts"].update(key=str(KEY.verifier)))
    with tempfile.TemporaryDirectory() as folder:
        report = verify_bundle(zipped(Path(folder, "bundle"), members), Demands([KEY.verifier])).report
    return signed_again({**members, bundles.REPORT: json.dumps(report).encode()}, KEY)
