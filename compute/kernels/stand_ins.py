"""The usual cells on whole NumPy arrays, for the seconds in which their kernels are still being compiled.

A window's maximum or sum can be taken along one axis and then along the other.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from compute.arrays import FLT_MAX, Array
from compute.cancellation import check_cancelled
from compute.kernels import cells
from compute.kernels.cells import LrnFactors, LrnSizes, PoolSizes
from compute.kernels.operations import Cell

_largest = partial(np.fmax.reduce, initial=-FLT_MAX)
_total = np.add.reduce


def _along(
    values: Array, axis: int, join: Callable[[Array], Array], count: int, kernel: int, stride: int, pad: int
) -> tuple[Array, list[int]]:
    """`count` windows along an axis, each joined into one cell, and their lengths with padding."""
    lines = np.ascontiguousarray(np.moveaxis(values, axis, 0))
    joined, lengths = np.empty((count, *lines.shape[1:]), np.float32), []
    for index in range(count):
        check_cancelled()
        first, stop, length = cells.window_span(index, kernel, stride, pad, len(lines))
        joined[index] = join(lines[first : max(first, stop)])
        lengths.append(length)
    return np.moveaxis(joined, 0, axis), lengths


def pooled(cell: Cell, source: Array, sizes: PoolSizes) -> Array:
    """The flat top of `max_cell` or `average_cell`."""
    height, width, rows, columns = sizes[:4]
    join = _largest if cell is cells.max_cell else _total
    top, tall = _along(source.reshape(-1, height, width), 1, join, rows, *sizes[4:7])
    top, wide = _along(top, 2, join, columns, *sizes[7:])
    if cell is cells.average_cell:
        top /= np.outer(tall, wide)
    return top.ravel()


def normalised(cell: Cell, source: Array, sizes: LrnSizes, factors: LrnFactors) -> Array:
    """The flat top of `across_cell` or `within_cell`."""
    squares, reach = np.square(source).reshape(-1, *sizes[:3]), sizes[3]
    for axis in [1] if cell is cells.across_cell else [2, 3]:
        squares, _ = _along(squares, axis, _total, squares.shape[axis], 2 * reach + 1, 1, reach)
    return cells.damped(source, squares.ravel(), *factors)
