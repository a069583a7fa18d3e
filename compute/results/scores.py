"""A classifier's scores as a ranking of named classes."""

import numpy as np
from msgspec import Struct

from compute.arrays import Array, HostArray
from compute.results.labels import Labels, class_title


class ClassScore(Struct, frozen=True):
    """One class, and the score that a classifier gave it."""

    label: int
    name: str  # such as "class 3" where no class names are known
    score: float


def class_count(values: Array) -> int | None:
    """The number of classes, if a blob is a list of scores for each item of a batch. Otherwise None."""
    if values.ndim < 2 or values.shape[1] < 2 or values.size != values.shape[0] * values.shape[1]:
        return None
    return int(values.shape[1])


def top_classes(
    scores: HostArray, labels: Labels | None, count: int = 5, *, are_distances: bool = False
) -> list[ClassScore]:
    """The best of one item's scores, the best first. Of distances the lowest is the best."""
    flat = scores.reshape(-1)
    best = np.argsort(flat if are_distances else -flat, kind="stable")[:count].tolist()
    return [ClassScore(label, class_title(labels, label), float(flat[label])) for label in best]
