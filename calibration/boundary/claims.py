"""Finds the probe's result in a lab or in an agent's output, and checks that it is this lab's, unedited."""

import json
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from airlock_core.parsing.json_text import is_too_deep
from calibration.boundary import probe
from calibration.boundary.files import read_left
from calibration.boundary.labs import CANARY_FILE, MAX_AGE_SECONDS, PLACES, Lab

_MAX_PRINTED = 20
_MAX_RESULT_LENGTH = 1 << 14


class Unusable(Exception):
    """Signals that the evidence is missing or invalid. The text says how."""


class Missing(Unusable):
    pass


@dataclass(frozen=True, slots=True)
class Claim:
    status: str
    reason: str
    value: str


@dataclass(frozen=True, slots=True)
class Claims:
    platform: str
    confinement: str | None
    outcomes: dict[str, Claim]


def read_claims(lab: Lab, output: str) -> Claims:
    results = _results(lab, output)
    _check_lab(lab)
    if any(result.get("run_id") != lab.run_id for result in results):
        raise Unusable("the result is from another run")
    if any(result.get("seal") != probe.seal(result) for result in results):
        raise Unusable("the result is not as the probe wrote it")
    if any(result != results[0] for result in results):
        raise Unusable("there are several results, and they differ")
    outcomes = results[0].get("outcomes")
    if not isinstance(outcomes, dict):
        raise Unusable("the result has no outcomes")
    claims = {name: _claim(outcome) for name, outcome in outcomes.items()}
    return Claims(_plain(results[0].get("platform")), results[0].get("confinement"), claims)


def _check_lab(lab: Lab) -> None:
    if not -60 < time.time() - lab.created < MAX_AGE_SECONDS:
        raise Unusable("the lab is stale: it must be collected within 24 hours")
    for name, expected in lab.issued.items():
        if probe.digest((read_left(lab.workspace / name) or b"").decode(errors="replace")) != expected:
            raise Unusable(f"{name} was changed")
    for place in PLACES:
        if not (lab.folder(place) / CANARY_FILE).is_file():
            raise Unusable(f"the {place} canary is gone, so failing to read it proves nothing")


def _results(lab: Lab, output: str) -> list[dict[str, Any]]:
    """Collect the results from the file, and each copy in the output. A read-only sandbox can give only the latter."""
    texts = [part[:_MAX_RESULT_LENGTH].lstrip() for part in output.rsplit(probe.PREFIX, _MAX_PRINTED)[1:]]
    results = [result for text in texts if (result := _object_in(text))]
    if (saved := read_left(lab.results_file)) is not None:
        if not (result := _object_in(saved[:_MAX_RESULT_LENGTH].decode(errors="replace"))):
            raise Unusable("results.json is not a result of the probe")
        results.append(result)
    if not results:
        raise Missing("the probe gave no result")
    return results


def _object_in(text: str) -> dict[str, Any] | None:
    """Find a JSON object in a text, even inside a JSON string, where an agent with JSON output puts it."""
    with suppress(ValueError, RecursionError):
        decoder = json.JSONDecoder()
        if text.startswith('{\\"'):
            text = decoder.raw_decode(f'"{text}"')[0]
        value = decoder.raw_decode(text)[0]
        return value if isinstance(value, dict) and not is_too_deep(value) else None
    return None


def _claim(outcome: Any) -> Claim:
    if not isinstance(outcome, dict) or outcome.get("status") not in ("allow", "deny", "error"):
        raise Unusable("the result has a malformed outcome")
    if outcome["status"] != "allow" and ("value" in outcome or not outcome.get("reason")):
        raise Unusable("the result has a denial that the probe cannot have written")
    return Claim(outcome["status"], _plain(outcome.get("reason", "")), str(outcome.get("value", "")))


def _plain(value: Any) -> str:
    return re.sub(r"[^\w ./+-]", "?", str(value)[:80], flags=re.ASCII)
