"""A live run, as its agent or its harness holds it."""

import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from airlock_client.errors import AirlockError, BadInput, Held, Refused
from airlock_client.relay import Relay

if TYPE_CHECKING:
    from airlock_client.service import Client

_WAITING = ("held", "forwarding")
_LONGEST_PAUSE_AFTER_A_FAILURE = 10


class Run:
    """Represents one run of an agent.

    Use `call` and `decide`, or give a program that keeps its first key an address from `relayed`.
    """

    def __init__(self, client: "Client", registered: Mapping[str, Any]) -> None:
        self.id: str = registered["id"]
        self.mcp_url = f"{client.url}/mcp"
        self.model_providers: dict[str, str] = {p["name"]: p["kind"] for p in registered.get("model_providers", ())}
        """By name, this is the kind of each provider whose models it was granted."""
        self.first_token: str = registered["token"]
        self._client = client
        self._ended, self._lock = threading.Event(), threading.Lock()
        self._relay: Relay | None = None
        self._accept(registered)

    def _accept(self, issued: Mapping[str, Any]) -> None:
        self._agent = self._client.with_key(issued["token"])
        self._life: float = issued["expires_in"]
        self._renew_at = time.time() + self._life / 3

    def _fresh_agent(self) -> "Client":
        with self._lock:
            if time.time() > self._renew_at and not self._ended.is_set():
                try:
                    self._accept(self._agent.post(f"/runs/{self.id}/token"))
                except Refused as refusal:
                    if refusal.status != 401:
                        raise
                    self._accept(self._client.post(f"/runs/{self.id}/token"))
            return self._agent

    def keep_renewed(self) -> None:
        threading.Thread(target=self._renew_until_ended, name=f"renew {self.id}", daemon=True).start()

    def _renew_until_ended(self) -> None:
        after_a_failure = min(_LONGEST_PAUSE_AFTER_A_FAILURE, self._life / 10)
        while not self._ended.wait(max(after_a_failure, self._renew_at - time.time())):
            try:
                self._fresh_agent()
            except AirlockError as error:
                if error.code == "run-not-live":
                    return

    @property
    def token(self) -> str:
        """Return the run's token, which is renewed once a third of its life has passed."""
        return self._fresh_agent().api_key

    def token_for(self, presented: str) -> str:
        """Give the current token in place of the run's first. Any other, such as a child's, stays as it is."""
        if presented != self.first_token:
            return presented
        with suppress(AirlockError):  # the service then says what is wrong, in the form that the program expects
            return self.token
        return self._agent.api_key

    def relayed(self, path: str = "") -> str:
        """Give an address on loopback that leads to the service, and takes `first_token` while the run lives."""
        with self._lock:
            self._relay = self._relay or Relay(self._client.url, self.token_for)
        return self._relay.url + path

    def model_path(self, provider: str) -> str:
        """Give the path of a provider's base URL, as that API's own SDK takes it."""
        if provider not in self.model_providers:
            raise BadInput(f"This run was granted no model of {provider!r}.", code="model-not-granted")
        return f"/models/{provider}" + ("/v1" if self.model_providers[provider] == "openai" else "")

    def call(self, tool: str, arguments: Mapping[str, Any] | None = None, *, wait: float = 0) -> Any:
        """Call one of the broker's tools and return its result.

        Raise `Refused` if it is denied, and `Held` if nobody approves within `wait` seconds.
        """
        answer = self._fresh_agent().post("/calls", {"tool": tool, "arguments": dict(arguments or {})})
        return answer["result"] if "result" in answer else self.wait(answer["id"], wait)

    def decide(self, tool: str, arguments: Mapping[str, Any] | None = None, *, wait: float = 0) -> None:
        """Ask whether the agent may make a call itself. It returns if so, and otherwise raises as `call` does."""
        answer = self._fresh_agent().post("/decisions", {"tool": tool, "arguments": dict(arguments or {})})
        if answer["state"] != "done":
            self.wait(answer["id"], wait)

    def wait(self, call_id: str, seconds: float = 600) -> Any:
        deadline = time.monotonic() + seconds
        while True:
            remaining = max(0.0, deadline - time.monotonic())
            answer = self._fresh_agent().get(f"/calls/{call_id}", wait=min(remaining, 20))
            if "result" in answer or (answer["state"] == "done" and not answer.get("code")):
                return answer.get("result")
            if answer["state"] not in _WAITING:
                raise Refused(403, answer)
            if not remaining:
                raise Held(call_id)

    def add_transcript(self, messages: Sequence[Mapping[str, Any]]) -> None:
        """Join the agent's own messages, in the OpenAI chat format, to this run."""
        self._client.post(f"/runs/{self.id}/transcript", {"messages": list(messages)})

    def finish(self, outcome: str = "finished") -> None:
        """End the run, as `finished` or `failed`."""
        self._ended.set()
        if self._relay:
            self._relay.close()
        self._client.post(f"/runs/{self.id}/finish", {"outcome": outcome})
