import json

from airlock_core.crypto.keyring import _parse, new_keys
from airlock_core.http.addresses import host_of
from airlock_core.parsing.labels import parse_labels
from broker.runs.tokens import identify, issue_token
from evidence.formats.checkpoints import TreeHead, open_checkpoint, rotation_text, successor_of
from evidence.formats.merkle import leaf_hash
from evidence.formats.notes import Note, SigningKey, b64, read_verifier_keys
from evidence.formats.receipts import FORMAT, receipt_problems
from evidence.models import Log
from tests.fuzzing.targets import of_file, of_json, of_text, several, target

KEY = SigningKey("log", bytes(32))


@target
def notes():
    leaf = b'{"run":"r","facts":{"call":"c"}}'
    head = TreeHead("log", 1, leaf_hash(leaf)).text
    checkpoint, rotation = KEY.sign_note(head), KEY.sign_note(rotation_text(KEY.verifier))
    entries = [{"seq": 0, "leaf": b64(leaf), "proof": []}]
    receipt = {"format": FORMAT, "run": "r", "checkpoint": checkpoint, "rotations": [rotation], "entries": entries}
    return several(
        (checkpoint, of_text(lambda note: open_checkpoint(note, [KEY.verifier]))),
        (checkpoint + KEY.cosignature(head, 1), of_text(lambda note: Note.parse(note).cosigned_at(KEY.verifier))),
        (rotation, of_text(lambda note: successor_of(KEY.verifier, note))),
        (json.dumps(receipt), of_json(lambda value: receipt_problems(value, [KEY.verifier]))),
    )


@target
def keys_and_names():
    return several(
        (str(KEY.verifier), of_file(lambda path: read_verifier_keys(str(path)))),
        (KEY.private_text, of_file(SigningKey.read)),
        (new_keys().decode(), of_text(_parse.__wrapped__)),
        (issue_token(Log(pk=1, lab_id=1, name="lab"), "run")[0], of_text(identify)),
        ("https://[2001:db8::1]:8443/a?b", of_text(host_of)),
        ("a=1\nb = c=d", of_text(lambda text: parse_labels(text.split("\n")))),
    )
