"""What one GPU thread does: find its cells, and run a cell definition on each. `cupyx.jit` compiles these.

The rules for the code are those of `cells`. Each compiled copy of an entry point is given its own `cell`.
"""

from collections.abc import Callable
from typing import Any

import cupy
import numpy as np
from cupy._core import create_ufunc
from cupyx import jit

from compute.arrays import Array
from compute.kernels.cells import lrn_cell, window_at
from compute.kernels.operations import Cell

BLOCK_THREADS = 256
STRIP_ROWS = 4  # the outputs of one thread, which share the work of finding their plane and columns
int32: Callable[[Any], Any] = np.int32  # thread indices are unsigned, which would make the sums 64-bit

cell: Cell


# fmt: off
def window_entry(
    source: Array, top: Array, side: Array,
    first_plane: int, stop_plane: int, first_row: int, stop_row: int,
    height: int, width: int, top_height: int, top_width: int,
    kernel_h: int, stride_h: int, pad_h: int, kernel_w: int, stride_w: int, pad_w: int,
    k: float, weight: float, beta: float,
) -> None:
    """A thread computes a strip of outputs, one below the other. The grid's axes spare it all division."""
    across, down, deep = jit.grid(3)
    column = int32(across)
    strip = first_row + int32(down) * STRIP_ROWS
    plane = first_plane + int32(deep)
    if column >= top_width or plane >= stop_plane:
        return
    for step in jit.range(STRIP_ROWS, unroll=True):
        row = strip + step
        if row >= stop_row:
            return
        index = (plane * top_height + row) * top_width + column
        base, start, pitch, rows, columns, area = window_at(
            plane, row, column, height, width, kernel_h, stride_h, pad_h, kernel_w, stride_w, pad_w
        )
        if cell == lrn_cell:  # noqa: F821 (settled when compiling)
            lrn_cell(index, source, top, start, pitch, rows, columns, k, weight, beta)
        else:
            cell(index, source, top, side, base, start, pitch, rows, columns, area)  # noqa: F821
# fmt: on


def plane_entry(source: Array, top: Array, first_plane: int, stop_plane: int, area: int) -> None:
    """Global MAX or AVE. A row of a block's threads shares a plane, so that neighbours read neighbours.

    Each thread pools its share of the plane, and then the row's first thread pools their results.
    """
    shares = jit.shared_memory(np.float32, BLOCK_THREADS)
    lane, lanes = int32(jit.threadIdx.x), int32(jit.blockDim.x)
    slot = int32(jit.threadIdx.y) * lanes + lane
    plane = first_plane + int32(jit.blockIdx.x * jit.blockDim.y + jit.threadIdx.y)
    if plane < stop_plane:
        count = (area - lane + lanes - 1) // lanes
        # With an area of 1, AVE gives the sum.
        cell(slot, source, shares, shares, 0, plane * area + lane, lanes, count, 1, 1)  # noqa: F821
    jit.syncthreads()
    if plane < stop_plane and lane == 0:
        cell(plane, shares, top, top, 0, slot, 1, lanes, 1, area)  # noqa: F821


# These take the place of their namesakes in `cells`.


def larger(best: Any, value: Any) -> Any:
    return cupy.fmax(best, value)


_hardware_power = create_ufunc("hardware_power", ("ff->f",), "out0 = __powf(in0, in1)")


def inverse_power(base: Any, beta: Any) -> Any:
    """For a positive base only. It is right to about six digits, and takes 3 instructions in place of 80."""
    return _hardware_power(base, -beta)
