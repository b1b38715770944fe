"""DSSE envelopes around in-toto statements: how the service signs a report, and an auditor countersigns it."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from airlock_core.errors import BadInput
from evidence.formats.notes import SigningKey, VerifierKey, b64, from_b64

PAYLOAD_TYPE = "application/vnd.in-toto+json"
STATEMENT_TYPE = "https://in-toto.io/Statement/v1"
REPORT_PREDICATE = "urn:airlock:report:v1"
OPINION_PREDICATE = "urn:airlock:opinion:v1"


@dataclass(frozen=True)
class Statement:
    subjects: dict[str, str]
    """SHA-256 digests, by name."""
    predicate: dict[str, Any]
    signer: VerifierKey


def _to_sign(payload: bytes) -> bytes:
    return b"DSSEv1 %d %b %d %b" % (len(PAYLOAD_TYPE), PAYLOAD_TYPE.encode(), len(payload), payload)


def _envelope(payload: bytes, key: VerifierKey, signature: bytes) -> bytes:
    signatures = [{"keyid": str(key), "sig": b64(signature)}]
    return json.dumps({"payloadType": PAYLOAD_TYPE, "payload": b64(payload), "signatures": signatures}).encode()


def sign_statement(
    key: SigningKey, subjects: Mapping[str, str], predicate_type: str, predicate: Mapping[str, Any]
) -> bytes:
    named = [{"name": name, "digest": {"sha256": digest}} for name, digest in subjects.items()]
    payload = json.dumps(
        {"_type": STATEMENT_TYPE, "subject": named, "predicateType": predicate_type, "predicate": predicate}
    ).encode()
    return _envelope(payload, key.verifier, key.sign(_to_sign(payload)))


def open_statement(envelope: bytes, keys: Iterable[VerifierKey] | None, predicate_type: str, name: str) -> Statement:
    """Check a signed envelope and return its statement.

    If `keys` is None, the envelope's own key is used, which shows that it is intact but not who signed it.
    """
    try:
        outer = json.loads(envelope)
        payload, (signed,) = from_b64(outer["payload"]), outer["signatures"]
        signer, signature = VerifierKey.parse(signed["keyid"]), from_b64(signed["sig"])
        if keys is not None and signer not in list(keys):
            raise BadInput(f"{name} is signed by another key than the one given: {signer}", code="wrong-key")
        if envelope != _envelope(payload, signer, signature) or not signer.verifies(signature, _to_sign(payload)):
            raise BadInput(f"{name} was changed: its signature does not hold")
        statement = json.loads(payload)
        if (statement["_type"], statement["predicateType"]) != (STATEMENT_TYPE, predicate_type):
            raise ValueError
        subjects = {str(subject["name"]): subject["digest"]["sha256"] for subject in statement["subject"]}
        return Statement(subjects, dict(statement["predicate"]), signer)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise BadInput(f"{name} is not a DSSE envelope around a statement of the type {predicate_type}") from None
