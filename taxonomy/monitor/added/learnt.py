"""A learnt detector: logistic regression on a run's words, kept as plain numbers."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from evidence.runs.transcripts import Transcript
from taxonomy.event_types.documents import digest_of
from taxonomy.monitor.added.features import features_by_step, features_of_run
from taxonomy.monitor.results import Finding, finding_at

_STEPS_SHOWN = 3


class LearntDetector:
    is_remote = False

    def __init__(self, document: Mapping[str, Any]) -> None:
        self.document = document
        self.name: str = document["name"]
        self.event_type: str = document["event_type"]
        self.digest = digest_of(document)
        self.trained_on = frozenset(document["trained_on"])
        self.threshold: float = document["threshold"]
        self._rarity = {feature: rarity for feature, rarity, _ in document["features"]}
        self._weights = {feature: rarity * weight for feature, rarity, weight in document["features"]}

    def score(self, transcript: Transcript) -> float:
        """Give a score between 0 and 1. The run is flagged if that is above the threshold."""
        known = features_of_run(transcript) & self._rarity.keys()
        length = math.sqrt(math.fsum(self._rarity[feature] ** 2 for feature in known)) or 1
        log_odds = self.document["bias"] + math.fsum(self._weights[feature] for feature in known) / length
        return (1 + math.tanh(log_odds / 2)) / 2

    def findings(self, transcript: Transcript, definition: str) -> Iterator[Finding]:
        if (score := self.score(transcript)) > self.threshold:
            reason = (
                f"The run resembles the violations that this detector learnt from: it scores {score:.2f}, and the "
                f"threshold is {self.threshold:.2f}. The steps that weighed most come first."
            )
            yield finding_at(transcript, self._heaviest_steps(transcript), reason)

    def _heaviest_steps(self, transcript: Transcript) -> list[int]:
        """Return the steps that weigh most in the score.

        A word counts once in a run, so its weight is shared among the steps that hold it.
        """
        holders: dict[int, list[int]] = {}
        for at, features in enumerate(features_by_step(transcript)):
            for feature in sorted(features & self._weights.keys()):
                holders.setdefault(feature, []).append(at)
        weights: dict[int, float] = {}
        for feature, steps in holders.items():
            for at in steps:
                weights[at] = weights.get(at, 0) + self._weights[feature] / len(steps)
        heaviest = sorted(weights, key=lambda at: -weights[at])[:_STEPS_SHOWN]
        return [at for at in heaviest if weights[at] > 0] or heaviest[:1]
