"""Keeps a tool server's credential, which is a header's value or OAuth client credentials.

It is encrypted at rest, and never read back.
"""

import base64
import json
import time
import urllib.parse
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from airlock_core.crypto.sealing import seal, unseal
from airlock_core.errors import Unreachable
from airlock_core.http import outbound
from broker.calls.scrubbing import Scrubber

CONTEXT = "credential"
_FORMER_SECRETS_KEPT = 6


@dataclass(repr=False)
class Credential:
    """Authorises requests to one server.

    One lives as long as its lab's set-up is unchanged, and keeps its access token that long.
    """

    fields: Mapping[str, Any] = field(default_factory=dict)
    _tokens: list[str] = field(default_factory=list)
    _renew_at: float = 0
    token_scrubber: Scrubber = field(default_factory=lambda: Scrubber([]))

    @classmethod
    def unsealed(cls, sealed: bytes | memoryview | None) -> "Credential":
        return cls(json.loads(unseal(sealed, CONTEXT))) if sealed else cls()

    def sealed(self) -> bytes | None:
        return seal(json.dumps(self.fields).encode(), CONTEXT) if self.fields else None

    def replaced_by(self, fields: Mapping[str, Any]) -> "Credential":
        """Return the credential that follows this one.

        A server may still echo a secret after it was rotated, so the last few are still removed.
        """
        return Credential({**fields, "former": self.secrets[:_FORMER_SECRETS_KEPT]})

    @property
    def kind(self) -> str:
        return "oauth" if "token_url" in self.fields else "header" if "header" in self.fields else "none"

    @property
    def secrets(self) -> list[str]:
        current = [self.fields[name] for name in ("value", "client_secret") if name in self.fields]
        return current + self.fields.get("former", [])

    async def headers(self) -> dict[str, str]:
        if self.kind == "oauth":
            if time.monotonic() >= self._renew_at:
                await self._fetch_token()
            return {"Authorization": f"Bearer {self._tokens[0]}"}
        return {self.fields["header"]: self.fields["value"]} if self.kind == "header" else {}

    def forget_token(self) -> None:
        self._renew_at = 0

    async def _fetch_token(self) -> None:
        form = {
            "grant_type": "client_credentials",
            **{k: self.fields[k] for k in ("scope", "resource") if k in self.fields},
        }
        client = {name: self.fields[name] for name in ("client_id", "client_secret")}
        basic = base64.b64encode(":".join(map(urllib.parse.quote_plus, client.values())).encode()).decode()
        try:
            reply = await self._ask(form, {"Authorization": f"Basic {basic}"})
            if reply.status in (400, 401):  # some servers take the client's secret only in the form
                reply = await self._ask({**form, **client}, {})
            answer = json.loads(reply.body) if reply.status == 200 else {}
            token, life = answer["access_token"], float(answer.get("expires_in", 300))
            if not (token.isascii() and token.isprintable() and 0 < len(token) <= 8192):
                raise ValueError
        except Unreachable as error:
            raise Unreachable(f"Its token endpoint failed. {error.detail}", code="no-credential") from None
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            raise Unreachable(
                f"Its token endpoint gave no token (HTTP {reply.status}).", code="no-credential"
            ) from None
        self._tokens = [token, *self._tokens[:2]]
        self.token_scrubber = Scrubber(self._tokens)
        self._renew_at = time.monotonic() + life * 0.8

    async def _ask(self, form: dict[str, str], headers: dict[str, str]) -> outbound.Reply:
        headers = {**headers, "Content-Type": "application/x-www-form-urlencoded", "Accept": "application/json"}
        body = urllib.parse.urlencode(form).encode()
        return await outbound.fetch("POST", self.fields["token_url"], headers=headers, body=body)
