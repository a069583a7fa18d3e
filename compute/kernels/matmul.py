"""Matrix products that can be cancelled: a large one is done in tiles."""

from math import prod
from typing import Any

import numpy as np

from compute.arrays import Array
from compute.cancellation import end_piece, piece_steps

_PRODUCTS_PER_STEP = 32
_READS_PER_STEP = 4


def matmul(xp: Any, left: Array, right: Array, out: Array | None = None) -> Array:
    """`left @ right`. Each has at least two axes, and `right` has all the leading axes of the result."""
    shape = (*right.shape[:-2], left.shape[-2], right.shape[-1])
    if _steps(shape, left.shape[-1]) <= piece_steps() or prod(shape) == 1:
        return xp.matmul(left, right, out=out)
    if out is None:
        out = xp.empty(shape, np.float32)
    axis = _axis_to_halve(shape)
    middle = shape[axis] // 2
    for half in (slice(middle), slice(middle, None)):
        end_piece()
        part = (..., half, *[slice(None)] * (-axis - 1))
        left_has_axis = axis != -1 and left.ndim >= -axis
        matmul(xp, left[part] if left_has_axis else left, right if axis == -2 else right[part], out[part])
    return out


def _steps(shape: tuple[int, ...], depth: int) -> int:
    *batch, rows, columns = shape
    arithmetic = rows * columns * (depth // _PRODUCTS_PER_STEP + 1)
    return prod(batch) * (arithmetic + (rows + columns) * depth // _READS_PER_STEP)


def _axis_to_halve(shape: tuple[int, ...]) -> int:
    """Counted from the end. Matrices stay whole for as long as they can, and then nearly square."""
    for axis in range(-len(shape), -2):
        if shape[axis] > 1:
            return axis
    return -2 if shape[-2] > shape[-1] else -1
