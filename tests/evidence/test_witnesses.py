import json
import time

import pytest

from airlock_core.client import Answer, Refused
from audit.verify import Demands, verify_bundle
from evidence.formats.checkpoints import TreeHead
from evidence.formats.merkle import EMPTY_ROOT, proves_consistency
from evidence.formats.notes import Note, SigningKey, from_b64
from evidence.log.reading import leaves
from evidence.models import Checkpoint, Entry, Log
from evidence.witnesses.cosignatures import submit_checkpoints
from evidence.witnesses.observer import Forked, LogWitness
from tests.audit.forging import rechained
from tests.evidence.test_log import triggers_off
from tests.tool_servers import http_server
from tests.traces import clean, hijacked


class InProcess:
    """The client that a witness needs, on the service in this process."""

    def __init__(self, party):
        self.party, self.post = party, party.post

    def request(self, method, path):
        response = self.party.request(method, path)
        if response.status_code >= 400:
            raise Refused(response.status_code, response.value)
        return Answer(response.status_code, response.body)

    def get(self, path, **query):
        return self.request("GET", path + "?" + "&".join(f"{key}={value}" for key, value in query.items())).json()


@pytest.fixture
def witness(world, tmp_path):
    watcher = LogWitness(InProcess(world.provider), "acme", tmp_path / "acme", SigningKey.generate("cloud/witness"))
    watcher.trust(world.keys)
    return watcher


def rewrite_history(log, change):
    """With full database rights and the signing key: change old entries, and rebuild everything after them."""
    headers = [json.loads(leaf) for leaf in leaves(log.pk, 0, log.size)]
    change(headers)
    rows, tree = rechained(headers)
    with triggers_off():
        Checkpoint.objects.filter(log=log).delete()
        Entry.objects.filter(log=log, seq__gte=len(rows)).delete()
        for seq, (leaf, hashes) in enumerate(rows):
            Entry.objects.filter(log=log, seq=seq).update(header=leaf, hashes=hashes)
    Log.objects.filter(pk=log.pk).update(size=tree.size, peaks=b"".join(tree.peaks), last_hash=rows[-1][1][:32])


def unflag(headers):
    next(header for header in headers if "flags" in header["facts"])["facts"].pop("flags")


def test_rewritten_log_is_caught_by_the_witness_and_by_verify_previous(world, witness):
    world.import_runs([clean(), hijacked()])
    audit = world.open_audit()
    witness.observe()
    first = world.bundle(world.issue(audit))
    rewrite_history(world.lab.log, unflag)
    second = world.bundle(world.issue(audit))
    assert verify_bundle(second, Demands(world.keys)).report["results"][0]["flagged"] == 0
    assert "was rewritten" in verify_bundle(second, Demands(world.keys, previous=first)).problems[0]
    assert (
        "has not cosigned" in verify_bundle(second, Demands(world.keys, witnesses=[witness.key.verifier])).problems[0]
    )
    for complaint in ("forked", "already seen"):
        with pytest.raises(Forked, match=complaint):
            witness.observe()
    proof = [Note.parse(path.read_text()) for path in witness.folder.glob("fork-*/*")]
    assert len({note.text for note in proof}) == 2 and all(note.signer_among(world.keys) for note in proof)


def test_shrunken_log_is_caught(world, witness):
    world.import_clean(2)
    witness.observe()
    rewrite_history(world.lab.log, list.pop)
    with pytest.raises(Forked, match="shrank"):
        witness.observe()


def test_verify_insists_that_the_witness_saw_all_that_was_counted(world, witness):
    demands = Demands(world.keys, witnesses=[witness.key.verifier])
    witness.observe()
    world.import_clean(2)
    audit = world.open_audit()
    assert "saw only" in verify_bundle(world.bundle(world.issue(audit)), demands).problems[0]
    witness.observe()
    outcome = verify_bundle(world.bundle(world.issue(audit)), demands)
    assert outcome.ok and outcome.report["checks"]["witnesses"][0]["key"] == witness.key.verifier.as_witness


def test_cosignature_must_be_valid_and_of_this_log(world, witness):
    note, key = world.provider.get("/logs/acme/checkpoint").decode(), witness.key
    body = {"key": key.verifier.as_witness, "checkpoint": note + key.cosignature("another text\n", 1)}
    world.provider.post("/logs/acme/cosignatures", body, expect=400)
    other = TreeHead("elsewhere", TreeHead.of(Note.parse(note)).size, EMPTY_ROOT).text
    world.provider.post(
        "/logs/acme/cosignatures", {**body, "checkpoint": f"{other}\n{key.cosignature(other, 1)}"}, expect=409
    )


def test_service_submits_to_a_tlog_witness_and_recovers_from_a_stale_size(world):
    key, seen = (
        SigningKey.generate("witness.example"),
        [TreeHead.of(Note.parse(world.lab.get("/logs/acme/checkpoint").decode()))],
    )

    def add_checkpoint(request):
        (old, *proof), note = (
            request.body.decode().split("\n\n", 1)[0].split("\n"),
            Note.parse(request.body.decode().split("\n\n", 1)[1]),
        )
        head, last = TreeHead.of(note), seen[-1]
        if old != f"old {last.size}":
            return 409, {"Content-Type": "text/x.tlog.size"}, b"%d\n" % last.size
        if not proves_consistency(last.size, last.root, head.size, head.root, list(map(from_b64, proof))):
            return 422, {}, b""
        seen.append(head)
        return 200, {}, key.cosignature(note.text, int(time.time())).encode()

    with http_server(add_checkpoint) as server:
        world.auditor.post("/logs/acme/witnesses", {"key": key.verifier.as_witness, "url": server.url})
        world.import_runs([hijacked()])
        bundle = world.bundle(world.issue(world.open_audit()))
        assert verify_bundle(bundle, Demands(world.keys, witnesses=[key.verifier])).ok
        assert [request.path for request in server.seen] == ["/add-checkpoint"] * 2
        rewrite_history(world.lab.log, unflag)
        submit_checkpoints(world.lab.log.pk)
    assert [alarm["kind"] for alarm in world.auditor.get("/alarms")["results"]] == ["witness-refused"]
