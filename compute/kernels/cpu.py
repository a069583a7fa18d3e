"""The kernels on the CPU: compiled by numba when first needed, cached on disk, and run without the GIL."""

import hashlib
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba import types
from numba.extending import register_jitable

from compute.arrays import Array
from compute.cancellation import piece_steps
from compute.kernels import cells, rows, simd
from compute.kernels.cells import LrnFactors, LrnSizes, PoolSizes
from compute.kernels.operations import Cell, Kernels, lrn_cell_steps, pool_cell_steps, spans
from compute.kernels.threads import CORES, split
from params.net import geometry
from params.net.geometry import Axis

_Kernel = Callable[..., None]

# numba's cache watches only the file that a kernel is in, and would return stale numbers otherwise.
_VERSION = hashlib.sha256(
    b"".join(Path(str(module.__file__)).read_bytes() for module in (geometry, cells, simd, rows))
).hexdigest()

for _function in (*cells.HELPERS, *cells.POOL_CELLS, *cells.LRN_CELLS, *rows.HELPERS):
    register_jitable(error_model="numpy", forceinline=True)(_function)

_SOURCE = types.Array(types.float32, 1, "C", readonly=True)
_TOP = types.Array(types.float32, 1, "C")
_POOL_SIZES = types.UniTuple(types.int64, 10)
_LRN_SIZES = types.UniTuple(types.int64, 4)
_FACTORS = types.UniTuple(types.float32, 3)
_NO_FACTORS = (np.float32(0),) * 3
_CORE_CACHE_VALUES = 2**18
_VALUE_STEPS = 4  # to finish and store one value of a row
_VALUES_PER_STEP = 2  # that vectors join, at worst
_NO_OFFSET = np.zeros(1, np.float32)
_ROW_MODES: dict[Cell, int] = {cells.max_cell: rows.MAX, cells.average_cell: rows.AVERAGE}


def _compiled(kernel: _Kernel, name: str, *rest: Any) -> _Kernel:
    """One signature serves writable and read-only tensors alike. A zero divisor gives NaN, as in C."""
    # Closures of one function would share a cache file, and processes could overwrite each other's.
    kernel.__qualname__ = name
    signature = types.void(types.int64, types.int64, _SOURCE, _TOP, *rest)
    compiled: _Kernel = numba.njit(signature, nogil=True, cache=True, error_model="numpy")(kernel)
    return compiled


@cache
def _cell_kernel(cell: Cell) -> _Kernel:
    version = _VERSION

    def pool(first: int, stop: int, source: Array, top: Array, side: Array, sizes: PoolSizes) -> None:
        version  # noqa: B018
        for index in range(first, stop):
            cell(index, source, top, side, *cells.pool_window(index, *sizes))

    def lrn(first: int, stop: int, source: Array, top: Array, sizes: LrnSizes, factors: LrnFactors) -> None:
        version  # noqa: B018
        k, weight, beta = factors
        channels, height, width, reach = sizes
        for index in range(first, stop):
            cell(index, source, top, channels, height, width, reach, k, weight, beta)

    if cell in cells.POOL_CELLS:
        return _compiled(pool, cell.__name__, _TOP, _POOL_SIZES)
    return _compiled(lrn, cell.__name__, _LRN_SIZES, _FACTORS)


@cache
def _window_kernel(mode: int) -> _Kernel:
    return _compiled(rows.window_kernel(mode, _VERSION), f"window_{mode}", _POOL_SIZES)


@cache
def _same_size_kernel(mode: int) -> _Kernel:
    return _compiled(rows.same_size_kernel(mode, _VERSION), f"same_size_{mode}", _POOL_SIZES, _FACTORS)


@cache
def _whole_plane_kernel() -> _Kernel:
    return _compiled(rows.whole_plane_kernel(_VERSION), "whole_plane", types.int64, types.int64)


@cache
def _across_kernel() -> _Kernel:
    return _compiled(rows.across_kernel(_VERSION), "across", _LRN_SIZES, _FACTORS)


@cache
def _unroll_kernel() -> _Kernel:
    return _compiled(rows.unroll_kernel(_VERSION), "unroll", types.UniTuple(types.int64, 14))


@cache
def _shift_kernel() -> _Kernel:
    return _compiled(rows.shift_kernel(_VERSION), "shift", types.int64, _SOURCE, types.float32)


def _row_steps(width: int, window_rows: int, line: int, window_columns: int) -> int:
    """The work for one row of the top: joining a window's rows into a line, and sliding along that."""
    return _VALUE_STEPS * line + (width * window_rows + line * window_columns) // _VALUES_PER_STEP


class CellKernels(Kernels):
    """The definitions as they stand."""

    def __init__(self, threads: int = CORES) -> None:
        super().__init__(np)
        self.threads = threads
        self.cached_values = threads * _CORE_CACHE_VALUES

    def run_pool(self, cell: Cell, source: Array, top: Array, side: Array, sizes: PoolSizes) -> None:
        self._run_cells(cell, pool_cell_steps(sizes), source, top, side, sizes)

    def run_lrn(self, cell: Cell, source: Array, top: Array, sizes: LrnSizes, factors: LrnFactors) -> None:
        self._run_cells(cell, lrn_cell_steps(cell, sizes), source, top, sizes, factors)

    def _run_cells(self, cell: Cell, cell_steps: int, source: Array, top: Array, *rest: Any) -> None:
        split(
            _cell_kernel(cell),
            top.size,
            cell_steps,
            source.size * simd.WIDTH,
            self.threads,
            source,
            top,
            *rest,
        )


class CpuKernels(CellKernels):
    """Rows at a time where that is faster, and the definitions elsewhere."""

    def run_pool(self, cell: Cell, source: Array, top: Array, side: Array, sizes: PoolSizes) -> None:
        height, width, out_h, out_w, kernel_h, stride_h, pad_h, kernel_w, stride_w, pad_w = sizes
        mode, area = _ROW_MODES.get(cell), height * width
        centred = (stride_h, stride_w, kernel_h, kernel_w) == (1, 1, 2 * pad_h + 1, 2 * pad_w + 1)
        line = rows.line_length(sizes)
        row_steps = _row_steps(width, min(kernel_h, height), line, kernel_w)
        # Lines hold their padding, which only an absurd kernel or stride makes much longer than a row.
        if mode is None or line > 8 * (width + simd.WIDTH):
            super().run_pool(cell, source, top, side, sizes)
        elif (out_h, out_w, kernel_h, kernel_w, pad_h, pad_w) == (1, 1, height, width, 0, 0):
            self._run(_whole_plane_kernel(), top.size, area, source, top, area, mode)
        elif row_steps > piece_steps():
            super().run_pool(cell, source, top, side, sizes)
        elif centred and area <= rows.LARGEST_SAME_SIZE_PLANE:
            self._run(
                _same_size_kernel(mode), source.size // width, row_steps, source, top, sizes, _NO_FACTORS
            )
        else:
            self._run(_window_kernel(mode), top.size // out_w, row_steps, source, top, sizes)

    def run_lrn(self, cell: Cell, source: Array, top: Array, sizes: LrnSizes, factors: LrnFactors) -> None:
        channels, height, width, reach = sizes
        area, side = height * width, 2 * reach + 1
        row_steps = _row_steps(width, min(side, 2 * height), width, min(side, 2 * width))
        if cell is cells.across_cell:
            plane_steps = area * (_VALUE_STEPS + min(side, channels) // _VALUES_PER_STEP)
            self._run(_across_kernel(), source.size // area, plane_steps, source, top, sizes, factors)
        elif area <= rows.LARGEST_SAME_SIZE_PLANE and row_steps <= piece_steps():
            window = (height, width) * 2 + (side, 1, reach) * 2
            kernel = _same_size_kernel(rows.LRN_WITHIN)
            self._run(kernel, source.size // width, row_steps, source, top, window, factors)
        else:
            super().run_lrn(cell, source, top, sizes, factors)

    # These three stay on one thread: they run between matrix products, while BLAS's threads spin.

    def unrolled(self, images: Array, axes: Sequence[Axis], sizes: Sequence[int]) -> Array:
        if len(axes) != 2 or axes[1].pad < 0:
            return super().unrolled(images, axes, sizes)
        (batch, channels, height, width), (y, x) = images.shape, axes
        top = np.empty((batch, channels, y.kernel, x.kernel, *sizes), np.float32)
        window = (y.kernel, y.stride, y.pad, x.kernel, x.stride, x.pad, y.dilation, x.dilation)
        layout = (height, width, *sizes, *window, *spans(axes, sizes))
        planes = batch * channels
        plane_steps = _VALUE_STEPS * (top.size // planes + layout[-2] * layout[-1])
        split(_unroll_kernel(), planes, plane_steps, top.size, 1, images.ravel(), top.ravel(), layout)
        return top

    def biased(self, tensor: Array, bias: Array) -> Array:
        (batch, channels, area), flat = tensor.shape, tensor.ravel()
        _shift_kernel()(0, batch * channels, flat, flat, area, bias.ravel(), -np.inf)
        return flat.reshape(tensor.shape)

    def rectified(self, tensor: Array) -> Array:
        top = np.empty(tensor.shape, np.float32)
        _shift_kernel()(0, 1, tensor.ravel(), top.ravel(), top.size, _NO_OFFSET, 0.0)
        return top

    def _run(
        self, kernel: _Kernel, items: int, steps_each: int, source: Array, top: Array, *rest: Any
    ) -> None:
        split(kernel, items, steps_each, source.size + top.size, self.threads, source, top, *rest)
