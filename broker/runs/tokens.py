"""Issues a run's identity: a short-lived Ed25519 JWT, which anyone can check against the published keys."""

import time
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import jwt
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from django.conf import settings
from jwt.algorithms import OKPAlgorithm

from airlock_core.crypto.keyring import Purpose, keyring
from airlock_core.errors import BadInput, Unauthenticated
from evidence.models import Log


@dataclass(frozen=True, slots=True)
class Identity:
    run: str
    log_id: int
    lab_id: int
    expires: int


def _issuer() -> str:
    return f"airlock/{keyring().instance}"


def issue_token(log: Log, run: str) -> tuple[str, int]:
    """Return the token, and when it expires, in milliseconds."""
    key_id, seed = keyring().current(Purpose.TOKEN)
    now = int(time.time())
    expires = now + settings.AIRLOCK_TOKEN_SECONDS
    claims = {"iss": _issuer(), "sub": run, "iat": now, "exp": expires, "lab": log.name, "ids": [log.pk, log.lab_id]}
    return jwt.encode(claims, Ed25519PrivateKey.from_private_bytes(seed), "EdDSA", {"kid": key_id}), expires * 1000


def identify(token: str) -> Identity:
    """Tell whose token this is. Whether that run is still live is checked with each call."""
    identity = _verified(token)
    if identity.expires <= time.time():
        raise Unauthenticated(
            "The run token has expired. Renew it at POST /api/v1/runs/{id}/token.", code="token-expired"
        )
    return identity


@lru_cache(maxsize=10_000)
def _verified(token: str) -> Identity:
    try:
        seed = keyring().find(Purpose.TOKEN, str(jwt.get_unverified_header(token).get("kid")))
        key = Ed25519PrivateKey.from_private_bytes(seed).public_key()
        claims = jwt.decode(token, key, ["EdDSA"], {"verify_exp": False, "verify_iat": False}, issuer=_issuer())
    except (jwt.PyJWTError, BadInput, ValueError, RecursionError):
        raise Unauthenticated("That is not a run token of this service. POST /api/v1/runs gives one.") from None
    log_id, lab_id = claims["ids"]
    return Identity(claims["sub"], log_id, lab_id, claims["exp"])


def published_keys() -> dict[str, Any]:
    public = {
        kid: Ed25519PrivateKey.from_private_bytes(seed).public_key()
        for kid, seed in keyring().keys[Purpose.TOKEN].items()
    }
    usage = {"alg": "EdDSA", "use": "sig"}
    return {
        "keys": [
            {**OKPAlgorithm.to_jwk(key, as_dict=True), "kid": kid, **usage} for kid, key in reversed(public.items())
        ]
    }
