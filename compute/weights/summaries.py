"""What a stored blob holds, in a few numbers."""

from typing import NamedTuple

import numpy as np

from compute.arrays import HostArray
from params.net.weight_operations import OutputAxis

_PIECE_VALUES = 2**20
_DEAD_SHARE = 1e-6  # of the blob's largest magnitude; weight decay leaves tiny values rather than zeros


class Filters(NamedTuple):
    """How a layer's first blob divides into one filter for each output."""

    outputs: int
    axis: OutputAxis = "first"
    group: int = 1


class BlobSummary(NamedTuple):
    limits: tuple[float, float] | None  # of the finite values, if there are any
    nans: int
    infinities: int
    dead_filters: tuple[int, ...]


def summarize(values: HostArray, filters: Filters | None = None) -> BlobSummary:
    """Dead filters are looked for only if `filters` fits the blob's shape."""
    flat, low, high, nans, infinities = values.reshape(-1), np.inf, -np.inf, 0, 0
    for start in range(0, flat.size, _PIECE_VALUES):
        piece = flat[start : start + _PIECE_VALUES]
        if not (finite := np.isfinite(piece)).all():
            nans += int(np.isnan(piece).sum())
            infinities += int(np.isinf(piece).sum())
            piece = piece[finite]
        low, high = float(piece.min(initial=low)), float(piece.max(initial=high))
    if low > high:
        return BlobSummary(None, nans, infinities, ())
    dead: tuple[int, ...] = ()
    if filters and (grouped := _by_filter(values, filters)) is not None:
        magnitudes = np.maximum(grouped.max(axis=(1, 3)), -grouped.min(axis=(1, 3)))
        dead = tuple(map(int, np.flatnonzero(magnitudes <= _DEAD_SHARE * max(high, -low))))
    return BlobSummary((low, high), nans, infinities, dead)


def _by_filter(values: HostArray, filters: Filters) -> HostArray | None:
    """A view whose first axis counts the groups, and whose third the filters within a group."""
    count, axis, group = filters
    shape = values.shape
    if values.ndim < 2:
        return None
    if axis == "last":
        return values.reshape(1, -1, count, 1) if shape[-1] == count else None
    if axis == "second":
        fits = group > 0 and shape[1] * group == count and shape[0] % group == 0
        return values.reshape(group, shape[0] // group, shape[1], -1) if fits else None
    is_old_matrix = shape[:-1] == (1, 1, count)  # old files pad it to four axes
    return values.reshape(1, 1, count, -1) if shape[0] == count or is_old_matrix else None
