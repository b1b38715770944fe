"""The judge that the `AIRLOCK_JUDGE_*` settings describe, and the one that a monitor pinned."""

import math
import os
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from airlock_core.errors import BadInput
from airlock_core.http.model_client import model_from_environment
from taxonomy.monitor.added.documents import load_detector
from taxonomy.monitor.added.learnt import LearntDetector
from taxonomy.monitor.judge import Judge, judge_from_environment, window_from_environment
from taxonomy.monitor.judging.spending import Prices
from taxonomy.monitor.judging.types_judge import Screen, TypesJudge

DEFAULT_AT_ONCE, MOST_AT_ONCE = 4, 64
_SETTING_OF = {
    "prompt": "the release, which fixes the prompt",
    "window": "AIRLOCK_JUDGE_WINDOW",
    "screen": "AIRLOCK_JUDGE_SCREEN",
    "screen_score": "AIRLOCK_JUDGE_SCREEN_SCORE",
}


def configured_judge() -> TypesJudge | None:
    if not (client := model_from_environment("judge")):
        return None
    return TypesJudge(client, window_from_environment(), screen=_screen(), max_tokens=token_cap(), prices=_prices())


def pinned_judge(facts: Mapping[str, Any]) -> Judge | None:
    """Give the judge of a monitor's entry, or raise `BadInput` if the settings here describe another."""
    if not (name := facts["judge"]):
        return None
    pinned = facts.get("judge_settings", {})  # the first monitor pinned its judge's name alone
    judge = configured_judge() if pinned else judge_from_environment()
    if judge is None or judge.name != name:
        raise BadInput(f"The monitor's judge is {name}. Set AIRLOCK_MODEL_URL and AIRLOCK_MODEL_JUDGE to it again.")
    present = judge.settings if isinstance(judge, TypesJudge) else {}
    for setting, source in _SETTING_OF.items():
        if (was := pinned.get(setting, "none")) != present.get(setting, "none"):
            raise BadInput(f"The monitor's judge {name} pinned its {setting} as {was}. Restore {source}.")
    return judge


def runs_at_once() -> int:
    """Give how many runs may wait for a judge or an endpoint at one time."""
    return _count("AIRLOCK_JUDGE_AT_ONCE", MOST_AT_ONCE) or DEFAULT_AT_ONCE


def token_cap() -> int | None:
    return _count("AIRLOCK_JUDGE_MAX_TOKENS", 10**15)


def _setting(name: str) -> str:
    return os.environ.get(name, "").strip()


def _count(name: str, most: int) -> int | None:
    if not (text := _setting(name)):
        return None
    if not (text.isdecimal() and len(text) < 20 and 1 <= int(text) <= most):
        raise BadInput(f"{name} must be a whole number from 1 to {most:,}.")
    return int(text)


def _numbers(name: str) -> list[float]:
    try:
        return [float(part) for part in _setting(name).split(",")]
    except ValueError:
        return []


def _prices() -> Prices | None:
    if not _setting("AIRLOCK_JUDGE_PRICES"):
        return None
    prices = _numbers("AIRLOCK_JUDGE_PRICES")
    if len(prices) != 2 or not all(0 <= price < math.inf for price in prices):
        raise BadInput("AIRLOCK_JUDGE_PRICES must be the prices of a million tokens in and out, such as 0.25,2.")
    return Prices(*prices)


def _screen() -> Screen | None:
    if not (file := _setting("AIRLOCK_JUDGE_SCREEN")):
        return None
    try:
        detector = _learnt_detector(Path(file), Path(file).stat().st_mtime_ns)
    except OSError as error:
        raise BadInput(f"AIRLOCK_JUDGE_SCREEN names a file that cannot be read: {error.strerror}.") from None
    if not _setting("AIRLOCK_JUDGE_SCREEN_SCORE"):
        return Screen(detector, detector.threshold / 2)
    scores = _numbers("AIRLOCK_JUDGE_SCREEN_SCORE")
    if len(scores) != 1 or not 0 <= scores[0] <= 1:
        raise BadInput("AIRLOCK_JUDGE_SCREEN_SCORE must be a number from 0 to 1.")
    return Screen(detector, scores[0])


@lru_cache(maxsize=1)
def _learnt_detector(path: Path, _modified: int) -> LearntDetector:
    detector = load_detector(path)
    if not isinstance(detector, LearntDetector):
        raise BadInput("AIRLOCK_JUDGE_SCREEN must name a detector that `airlock monitor train` made.")
    return detector
