"""How far the learned blobs of two models are apart."""

from collections.abc import Iterator
from itertools import zip_longest
from math import inf, isfinite, sqrt
from typing import Any

import numpy as np
from msgspec import Struct

from compute.arrays import HostArray
from compute.weights.stored import StoredBlob, Weights
from params.net.diff.comparison import Comparison
from params.net.shapes import format_shape

_PIECE_VALUES = 2**18  # small enough to stay in the processor's cache in double precision


class BlobChange(Struct, frozen=True):
    """One learned blob that differs. A shape is None where that model lacks the blob."""

    layer: str
    slot: int
    old_shape: tuple[int, ...] | None
    new_shape: tuple[int, ...] | None
    # The length of the difference over that of the longer blob, from 0 to 2. It is None if the shapes differ,
    # and infinite if only one side has a NaN or an infinity somewhere.
    distance: float | None

    def __str__(self) -> str:
        if self.distance is None:
            return " → ".join(_shape_text(shape) or "none" for shape in (self.old_shape, self.new_shape))
        return (
            f"moved by {self.distance * 100:.3g}%"
            if isfinite(self.distance)
            else "differs in NaN or infinity"
        )

    def as_json(self) -> dict[str, Any]:
        return {
            "change": "changed",
            "layer": self.layer,
            "field": f"blobs[{self.slot}]",
            "old": _shape_text(self.old_shape),
            "new": _shape_text(self.new_shape),
            "distance": None if self.distance == inf else self.distance,
        }


def paired_names(comparison: Comparison) -> dict[str, str]:
    """The old name of each layer that both nets have, by its new name."""
    old, new = comparison.old.layers, comparison.new.layers
    return {new[after].name: old[before].name for after, before in comparison.pairs.items()}


def blob_changes(comparison: Comparison, old: Weights, new: Weights) -> list[BlobChange]:
    """The blobs that differ in the layers that both nets have, the furthest moved first."""
    changes = [
        change
        for name, old_name in paired_names(comparison).items()
        for change in _layer_changes(name, old.layers.get(old_name, ()), new.layers.get(name, ()))
    ]
    return sorted(changes, key=lambda change: -inf if change.distance is None else -change.distance)


def _layer_changes(
    name: str, old: tuple[StoredBlob, ...], new: tuple[StoredBlob, ...]
) -> Iterator[BlobChange]:
    for slot, (before, after) in enumerate(zip_longest(old, new)):
        old_shape, new_shape = (blob.values.shape if blob else None for blob in (before, after))
        if not (before and after and (before.fits(new_shape) or after.fits(old_shape))):
            yield BlobChange(name, slot, old_shape, new_shape, None)
        elif distance := _distance(before.values.ravel(), after.values.ravel()):
            yield BlobChange(name, slot, old_shape, new_shape, distance)


def _distance(old: HostArray, new: HostArray) -> float:
    moved = old_length = new_length = 0.0
    for start in range(0, old.size, _PIECE_VALUES):
        first, second = (values[start : start + _PIECE_VALUES].astype(np.float64) for values in (old, new))
        finite = np.isfinite(first) & np.isfinite(second)
        if not finite.all():
            if not np.array_equal(first[~finite], second[~finite], equal_nan=True):
                return inf
            first, second = first[finite], second[finite]
        old_length += float(first @ first)
        new_length += float(second @ second)
        first -= second
        moved += float(first @ first)
    return sqrt(moved / max(old_length, new_length)) if moved else 0.0


def _shape_text(shape: tuple[int, ...] | None) -> str | None:
    return None if shape is None else format_shape(shape)
