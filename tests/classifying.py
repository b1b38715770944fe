"""A small classifier, for tests that something cannot be told apart."""

import zlib

import numpy as np
from scipy.stats import mannwhitneyu


def as_vector(marks):
    vector = np.zeros(1024)
    vector[[zlib.crc32(mark.encode()) % 1024 for mark in marks]] = 1
    return vector


def area_under_roc(vectors, labels):
    """Train a ridge classifier on the first half's 30 most telling features, and score it on the second half."""
    data, labels, half = np.array(vectors), np.array(labels, dtype=int), len(labels) // 2
    data = data - data[:half].mean(axis=0)
    telling = np.abs(data[:half].T @ (labels[:half] - 0.5)) / np.sqrt((data[:half] ** 2).sum(axis=0) + 1)
    data = data[:, np.argsort(-telling)[:30]]
    train = data[:half]
    weights = np.linalg.solve(train.T @ train + np.eye(30), train.T @ (labels[:half] - 0.5))
    scores, truth = data[half:] @ weights, labels[half:] == 1
    return mannwhitneyu(scores[truth], scores[~truth]).statistic / truth.sum() / (~truth).sum()
