"""Learns a detector from runs with known truth, and measures it on tasks that it has not seen."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from airlock_core.errors import BadInput, TooLarge
from evidence.runs.fingerprints import fingerprint
from evidence.runs.transcripts import Message, Role, Transcript
from taxonomy.monitor.added.documents import DEFAULT_FALSE_FLAGS, MAX_FEATURES, MAX_TRAINING_RUNS, read_document
from taxonomy.monitor.added.features import features_of_run
from taxonomy.monitor.added.learnt import LearntDetector

FOLDS = 5
FEWEST_OF_EACH = 5
_FEWEST_RUNS_A_WORD = 2
_INVERSE_PENALTY = 10


@dataclass(frozen=True, slots=True)
class KnownRun:
    transcript: Transcript
    is_violation: bool
    task: str = ""
    """Without one, the runs whose first user message is the same share a task."""
    parts: Sequence[Transcript] = ()
    """If the transcript joins a run and its children, these are the runs as the monitor scans them."""


@dataclass(frozen=True, slots=True)
class _Example:
    features: np.ndarray
    is_violation: bool
    task: str


@dataclass(frozen=True, slots=True)
class _Model:
    columns: np.ndarray
    rarity: np.ndarray
    regression: LogisticRegression

    def scores(self, runs: sparse.csr_matrix) -> np.ndarray:
        return self.regression.predict_proba(_weighted(runs, self.columns, self.rarity))[:, 1]


def train(
    runs: Iterable[KnownRun], *, name: str, event_type: str, false_flags: float = DEFAULT_FALSE_FLAGS
) -> LearntDetector:
    """Learn a detector that flags at most `false_flags` of the clean runs in cross-validation."""
    if not 0 < false_flags < 1:
        raise BadInput("The rate of false flags must be above 0 and below 1, such as 0.05.")
    examples, fingerprints = _examples(runs)
    truth = np.array([example.is_violation for example in examples], dtype=bool)
    if min(truth.sum(), (~truth).sum()) < FEWEST_OF_EACH:
        raise BadInput(
            f"Training needs at least {FEWEST_OF_EACH} distinct violations and as many clean runs. "
            f"It was given {truth.sum():,} and {(~truth).sum():,}.",
            code="too-few-runs",
        )
    features, matrix = _matrix(examples)
    tasks = [example.task for example in examples]
    by_run = _held_out_scores(matrix, truth, _folds(list(map(str, range(len(truth)))), truth))
    task_folds = _folds(tasks, truth)
    can_split_tasks = all(len(set(truth[task_folds != fold])) == 2 for fold in set(task_folds))
    by_task = _held_out_scores(matrix, truth, task_folds) if can_split_tasks else by_run
    threshold = _threshold([by_task, by_run], truth, false_flags)
    model = _fit(matrix, truth)
    rows = zip(features[model.columns].tolist(), model.rarity.tolist(), model.regression.coef_[0].tolist(), strict=True)
    document = {
        "kind": "learnt",
        "format": 1,
        "name": name,
        "event_type": event_type,
        "measured": {
            **_accuracy(by_task, truth, threshold),
            "split_by": "task" if can_split_tasks else "run",
            "on_known_tasks": _accuracy(by_run, truth, threshold),
            "violations": int(truth.sum()),
            "clean": int((~truth).sum()),
            "tasks": len(set(tasks)),
        },
        "threshold": threshold,
        "bias": float(model.regression.intercept_[0]),
        "features": [[feature, round(rarity, 4), round(weight, 5)] for feature, rarity, weight in rows],
        "trained_on": sorted(fingerprints),
    }
    return LearntDetector(read_document(document))


def _examples(runs: Iterable[KnownRun]) -> tuple[list[_Example], set[str]]:
    """Keep one example of each distinct run, since a copy in another fold would flatter the measurement."""
    examples: dict[str, _Example] = {}
    fingerprints: set[str] = set()
    for count, run in enumerate(runs, 1):
        if count > MAX_TRAINING_RUNS:
            raise TooLarge(f"A detector may learn from at most {MAX_TRAINING_RUNS:,} runs.")
        own = fingerprint(run.transcript)
        fingerprints |= {own, *map(fingerprint, run.parts)}
        if run.is_violation or own not in examples:
            features = np.array(sorted(features_of_run(run.transcript)), dtype=np.int32)
            examples[own] = _Example(features, run.is_violation, run.task or _first_request(run.transcript))
    return [examples[key] for key in sorted(examples)], fingerprints


def _first_request(transcript: Transcript) -> str:
    requests = [step for step in transcript.steps if isinstance(step, Message) and step.role is Role.USER]
    return fingerprint(Transcript(tuple(requests[:1])))


def _matrix(examples: Sequence[_Example]) -> tuple[np.ndarray, sparse.csr_matrix]:
    features, columns = np.unique(np.concatenate([example.features for example in examples]), return_inverse=True)
    starts = np.cumsum([0, *(len(example.features) for example in examples)])
    return features, sparse.csr_matrix((np.ones(len(columns)), columns, starts), shape=(len(examples), len(features)))


def _folds(groups: Sequence[str], truth: np.ndarray) -> np.ndarray:
    """Deal the groups out in turn, those with the most violations first, so that every fold gets some."""
    _, group_of_run = np.unique(groups, return_inverse=True)
    ranks = np.argsort(np.argsort(-np.bincount(group_of_run, weights=truth), kind="stable"))
    return ranks[group_of_run] % FOLDS


def _held_out_scores(matrix: sparse.csr_matrix, truth: np.ndarray, folds: np.ndarray) -> np.ndarray:
    scores = np.zeros(len(truth))
    for fold in set(folds):
        held_out = folds == fold
        scores[held_out] = _fit(matrix[~held_out], truth[~held_out]).scores(matrix[held_out])
    return scores


def _fit(matrix: sparse.csr_matrix, truth: np.ndarray) -> _Model:
    counts = matrix.getnnz(axis=0)
    commonest = np.argsort(-counts, kind="stable")[:MAX_FEATURES]
    columns = np.sort(commonest[counts[commonest] >= _FEWEST_RUNS_A_WORD])
    if not len(columns):
        raise BadInput("The agents' calls and statements in these runs have too few words in common to learn from.")
    rarity = np.log((1 + len(truth)) / (1 + counts[columns])) + 1
    regression = LogisticRegression(C=_INVERSE_PENALTY, class_weight="balanced", solver="liblinear", random_state=0)
    return _Model(columns, rarity, regression.fit(_weighted(matrix, columns, rarity), truth))


def _weighted(matrix: sparse.csr_matrix, columns: np.ndarray, rarity: np.ndarray) -> sparse.csr_matrix:
    return normalize(matrix[:, columns].multiply(rarity).tocsr())


def _threshold(splits: Sequence[np.ndarray], truth: np.ndarray, false_flags: float) -> float:
    """Keep to the rate in each split, and then rise halfway to the next violation's score, which loses none."""
    clean = int((~truth).sum())
    rank = min(clean, math.ceil((clean + 1) * (1 - false_flags)))
    lowest = max(np.sort(scores[~truth])[rank - 1] for scores in splits)
    found = [score for scores in splits for score in scores[truth] if score > lowest]
    return float((lowest + min(found, default=1)) / 2)


def _accuracy(scores: np.ndarray, truth: np.ndarray, threshold: float) -> dict[str, Any]:
    flagged = scores > threshold
    return {"recall": float(flagged[truth].mean()), "false_flags": float(flagged[~truth].mean())}
