"""The kernels on a GPU: the cell definitions, compiled by `cupyx.jit`, with a thread for each cell."""

import warnings
from collections.abc import Callable
from functools import cache
from types import FunctionType
from typing import Any

import numpy as np
from cupyx import jit

from compute.arrays import Array
from compute.cancellation import pieces
from compute.kernels import cells
from compute.kernels.cells import LrnFactors, LrnSizes, PoolSizes, pool_window
from compute.kernels.operations import Cell, Kernels, lrn_cell_steps, pool_cell_steps

_BLOCK_THREADS = 256
int32: Callable[[Any], Any] = np.int32  # 64-bit division is slow on a GPU

cell: Cell  # each copy of an entry point is given its own


def pool_entry(
    first: int, stop: int,
    source: Array, top: Array, side: Array, height: int, width: int, out_h: int, out_w: int,
    kernel_h: int, stride_h: int, pad_h: int, kernel_w: int, stride_w: int, pad_w: int,
) -> None:  # fmt: skip
    index = first + int32(jit.grid(1))
    if index < stop:
        base, start, pitch, rows, columns, area = pool_window(
            index, height, width, out_h, out_w, kernel_h, stride_h, pad_h, kernel_w, stride_w, pad_w
        )
        cell(index, source, top, side, base, start, pitch, rows, columns, area)  # noqa: F821


def lrn_entry(
    first: int, stop: int,
    source: Array, top: Array, channels: int, height: int, width: int, reach: int,
    k: float, weight: float, beta: float,
) -> None:  # fmt: skip
    index = first + int32(jit.grid(1))
    if index < stop:
        cell(index, source, top, channels, height, width, reach, k, weight, beta)  # noqa: F821


def with_globals(function: Callable[..., Any], **names: Any) -> Callable[..., Any]:
    """A copy of a function that sees other things under these names."""
    return FunctionType(function.__code__, function.__globals__ | names, function.__name__)


def _wrapped(function: Callable[..., Any], device: bool, **names: Any) -> Any:
    """`cupyx.jit` calls only what it has wrapped, and the originals must stay plain for numba."""
    called = (helper for helper in cells.HELPERS if helper.__name__ in function.__code__.co_names)
    names |= {helper.__name__: _device_function(helper) for helper in called}
    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # "is experimental"
        return jit.rawkernel(device=device)(with_globals(function, **names))


@cache
def _device_function(function: Callable[..., Any]) -> Any:
    return _wrapped(function, True)


@cache
def raw_kernel(entry: Callable[..., None], definition: Cell) -> Any:
    return _wrapped(entry, False, cell=_device_function(definition))


class GpuKernels(Kernels):
    def run_pool(self, cell: Cell, source: Array, top: Array, side: Array, sizes: PoolSizes) -> None:
        self._cover(pool_entry, cell, pool_cell_steps(sizes), source, top, side, *map(int32, sizes))

    def run_lrn(self, cell: Cell, source: Array, top: Array, sizes: LrnSizes, factors: LrnFactors) -> None:
        self._cover(lrn_entry, cell, lrn_cell_steps(cell, sizes), source, top, *map(int32, sizes), *factors)

    def _cover(
        self, entry: Callable[..., None], cell: Cell, cell_steps: int, source: Array, top: Array, *rest: Any
    ) -> None:
        for part in pieces(top.size, cell_steps):
            blocks = -(-(part.stop - part.start) // _BLOCK_THREADS)
            arguments = (int32(part.start), int32(part.stop), source, top, *rest)
            self.launch(entry, cell, blocks, _BLOCK_THREADS, arguments)

    def launch(
        self, entry: Callable[..., None], cell: Cell, blocks: int, threads: int, arguments: tuple[Any, ...]
    ) -> None:
        raw_kernel(entry, cell)((blocks,), (threads,), arguments)
