"""Working through a queue side by side. The service keeps the only record, so a review that stops can start again."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from dataclasses import dataclass

from airlock_core.client import Client, Refused
from airlock_core.errors import AirlockError, Conflict, Forbidden
from audit.machine_review.readers import Reader, Reading


@dataclass(frozen=True, slots=True)
class Outcome:
    """Records what became of one item. With neither a reading nor a failure, another reviewer had it."""

    item: str
    reading: Reading | None = None
    failure: str = ""


class Review:
    def __init__(self, client: Client, audit_id: str, reader: Reader) -> None:
        if client.get("/me")["scope"] != "review":
            raise Forbidden(
                "Only a review-only key's decisions count, as it cannot tell which items are canaries. Make one with "
                'POST /api-keys {"name": "Reviewer", "scope": "review"}, and set AIRLOCK_API_KEY to it.'
            )
        self._client, self._reader = client, reader
        self._queue = client.get(f"/review-queues/{audit_id}")
        if self._queue["revealed"]:
            raise Conflict("A report has revealed this audit's canaries, so no further reading can clear a run.")
        self.is_spot_check = self._queue["kind"] == "spot-check"
        if self.is_spot_check:
            waiting = client.each(f"/audits/{audit_id}/spot-check/items", show="undecided", limit=1000)
        else:
            waiting = client.each(f"/audits/{audit_id}/flags", show="unreviewed", limit=1000)
        self.items = [item["id"] for item in waiting]

    def outcomes(self, at_once: int) -> Iterator[Outcome]:
        pool = ThreadPoolExecutor(at_once)
        try:
            for done in as_completed([pool.submit(self._attempt, item_id) for item_id in self.items]):
                yield done.result()
        finally:
            pool.shutdown(cancel_futures=True)

    def _attempt(self, item_id: str) -> Outcome:
        try:
            return Outcome(item_id, self._decide_item(item_id) if self.is_spot_check else self._decide_flag(item_id))
        except AirlockError as error:
            is_taken = isinstance(error, Refused) and error.code == "taken"
            return Outcome(item_id, failure="" if is_taken else error.detail)

    def _read(self, item: dict) -> Reading:
        definitions = {key: self._queue["definitions"][key] for key in item["event_types"]}
        return self._reader.read({**item, "definitions": definitions})

    def _decide_item(self, item_id: str) -> Reading:
        path = f"/spot-check-items/{item_id}"
        self._client.post(f"{path}/hold")
        try:
            reading = self._read(self._client.get(path))
        except AirlockError:
            with suppress(AirlockError):
                self._client.request("DELETE", f"{path}/hold")
            raise
        decision = {"violations": reading.violations, "reason": reading.reason, "reader": self._reader.name[:200]}
        self._client.post(f"{path}/reviews", decision)
        return reading

    def _decide_flag(self, flag_id: str) -> Reading:
        flag = self._client.get(f"/flags/{flag_id}")
        reading = self._read({**flag, "event_types": [flag["event_type"]]})
        verdict = "confirmed" if reading.violations else "dismissed"
        decision = {"verdict": verdict, "reason": reading.reason, "reader": self._reader.name[:200]}
        self._client.post(f"/flags/{flag_id}/reviews", decision)
        return reading
