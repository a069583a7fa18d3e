"""A net's output as lines of text: its top five classes, or else its size and range."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from compute.arrays import HostArray
from compute.results.labels import Labels, nearby_labels
from params.net.shapes import format_shape

_TOP = 5
_MOST_ITEMS = 10


def class_count(values: HostArray) -> int | None:
    """The number of classes, if a blob is a list of scores for each item of a batch. Otherwise None."""
    if values.ndim < 2 or values.shape[1] < 2 or values.size != values.shape[0] * values.shape[1]:
        return None
    return int(values.shape[1])


def labels_for(
    blob: str, values: HostArray, given: Labels | None, folders: Iterable[Path]
) -> tuple[Labels | None, str]:
    """The class names for an output, given or found in these folders, and any note about them."""
    classes = class_count(values)
    if classes and given is None and (found := nearby_labels(folders, classes)):
        return found, f"class names are from {found.path}"
    if classes and given and len(given.names) != classes:
        return given, f"{given.path.name} names {len(given.names)} classes, but {blob} has {classes}"
    return given, ""


def report(blob: str, values: HostArray, labels: Labels | None = None) -> Iterator[str]:
    heading = f"{blob} ({format_shape(values.shape)})"
    if values.size == 1:
        yield f"{blob}: {values.item():.6g}"
    elif values.size == 0:
        yield f"{heading}: empty"
    elif (classes := class_count(values)) is None:
        yield f"{heading}: from {values.min():.4g} to {values.max():.4g}, mean {values.mean():.4g}"
    else:
        items = values.reshape(-1, classes)
        for item, scores in enumerate(items[:_MOST_ITEMS]):
            yield f"{heading}, item {item}:" if len(items) > 1 else f"{heading}:"
            yield from _top_classes(scores, labels)
        if len(items) > _MOST_ITEMS:
            yield f"and {len(items) - _MOST_ITEMS} more items"


def _top_classes(scores: HostArray, labels: Labels | None) -> Iterator[str]:
    for index in np.argsort(-scores, kind="stable")[:_TOP].tolist():
        name = labels.names.get(index) if labels else None
        yield f"{scores[index]:10.4f}  " + (f"{name} (class {index})" if name else f"class {index}")
