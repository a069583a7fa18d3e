"""The kernels on a GPU: which compiled copy of the cell definitions suits a layer, and its grid."""

import warnings
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from math import isqrt, prod
from threading import Lock
from types import FunctionType
from typing import Any, NamedTuple

from cupyx import jit
from numpy import float32, int32

from compute.arrays import Array
from compute.cancellation import pieces
from compute.kernels import cells, gpu_entries
from compute.kernels.cells import LrnFactors, LrnSizes, PoolSizes
from compute.kernels.gpu_entries import BLOCK_THREADS, STRIP_ROWS, plane_entry, window_entry
from compute.kernels.operations import Cell, Kernels, pool_cell_steps

Function = Callable[..., Any]
Dimensions = tuple[int, ...]

WARP_THREADS = 32
# CUDA's limits on a grid's second and third axes, and on a block's third.
_MOST_BLOCKS, _MOST_BLOCK_PLANES = 65_535, 64
_FEWEST_LANES = 8  # for one plane: they read 32 bytes, the least that the card fetches
# A first launch parses the kernel's source, and Python 3.11's `ast.parse` fails if two threads are in it.
_LAUNCHING = Lock()
_NO_FACTORS = (float32(0),) * 3
# Each takes every window that fits within it. More would lengthen the first start, which compiles them all.
_POOL_WINDOW, _LRN_WINDOWS = (3, 3), ((5, 1), (3, 3))


class Variant(NamedTuple):
    """One compiled kernel."""

    entry: Function
    cell: Cell
    window: tuple[int, int] | None = None  # the most rows and columns that it takes; None for any number
    power: Function = cells.inverse_power


_PLAIN_CELLS = (cells.max_cell, cells.average_cell)
_VARIANTS = (
    *(Variant(window_entry, cell) for cell in (*cells.POOL_CELLS, cells.lrn_cell)),
    *(Variant(window_entry, cell, _POOL_WINDOW) for cell in _PLAIN_CELLS),
    *(Variant(plane_entry, cell) for cell in _PLAIN_CELLS),
    *(Variant(window_entry, cells.lrn_cell, window, gpu_entries.inverse_power) for window in _LRN_WINDOWS),
)


class GpuKernels(Kernels):
    def run_pool(self, cell: Cell, source: Array, top: Array, side: Array, sizes: PoolSizes) -> None:
        height, width, out_h, out_w, kernel_h, _, pad_h, kernel_w, _, pad_w = sizes
        is_global = (out_h, out_w, kernel_h, kernel_w, pad_h, pad_w) == (1, 1, height, width, 0, 0)
        if cell in _PLAIN_CELLS and is_global:
            self._run_planes(Variant(plane_entry, cell), source, top, sizes)
        else:
            window = _POOL_WINDOW if cell in _PLAIN_CELLS and _fits(sizes, _POOL_WINDOW) else None
            self._run_windows(Variant(window_entry, cell, window), source, top, side, sizes, _NO_FACTORS)

    def run_lrn(self, cell: Cell, source: Array, top: Array, sizes: LrnSizes, factors: LrnFactors) -> None:
        channels, height, width, reach = sizes
        centred = (2 * reach + 1, 1, reach)
        windows: PoolSizes
        if cell is cells.across_cell:  # an item is then one plane, with a row for each channel
            windows = (channels, height * width, channels, height * width, *centred, 1, 1, 0)
        else:
            windows = (height, width, height, width, *centred, *centred)
        self._run_windows(_lrn_variant(windows, factors), source, top, top, windows, factors)

    def launch(self, variant: Variant, grid: Dimensions, block: Dimensions, *arguments: Any) -> None:
        with _LAUNCHING:
            RAW_KERNELS[variant](grid, block, arguments)

    def _run_windows(
        self, variant: Variant, source: Array, top: Array, side: Array, sizes: PoolSizes, factors: LrnFactors
    ) -> None:
        if not top.size:
            return
        out_h, out_w = sizes[2:4]
        all_planes, row_steps = top.size // (out_h * out_w), out_w * pool_cell_steps(sizes)
        block = _block_for(out_w, _ceil_divide(out_h, STRIP_ROWS), all_planes)
        block_rows, block_planes = block[1] * STRIP_ROWS, block[2]
        for planes in _ranges(all_planes, out_h * row_steps, _MOST_BLOCKS * block_planes):
            for rows in _ranges(out_h, len(planes) * row_steps, _MOST_BLOCKS * block_rows):
                counts = (out_w, _ceil_divide(len(rows), STRIP_ROWS), len(planes))
                numbers = map(int32, (planes.start, planes.stop, rows.start, rows.stop, *sizes))
                grid = tuple(map(_ceil_divide, counts, block))
                self.launch(variant, grid, block, source, top, side, *numbers, *factors)

    def _run_planes(self, variant: Variant, source: Array, top: Array, sizes: PoolSizes) -> None:
        area = sizes[0] * sizes[1]
        # A power of two near the square root, which gives the kernel's two stages the same length.
        lanes = min(max(1 << isqrt(area).bit_length(), _FEWEST_LANES), BLOCK_THREADS)
        block_planes = BLOCK_THREADS // lanes
        for planes in pieces(top.size, pool_cell_steps(sizes)):
            grid = (_ceil_divide(planes.stop - planes.start, block_planes),)
            numbers = map(int32, (planes.start, planes.stop, area))
            self.launch(variant, grid, (lanes, block_planes), source, top, *numbers)


def _fits(sizes: PoolSizes, window: tuple[int, int]) -> bool:
    _, _, _, _, kernel_h, _, _, kernel_w, _, _ = sizes
    return kernel_h <= window[0] and kernel_w <= window[1]


def _lrn_variant(sizes: PoolSizes, factors: LrnFactors) -> Variant:
    k, weight, beta = factors
    window = next((window for window in _LRN_WINDOWS if _fits(sizes, window)), None)
    # With odd settings the base can be 0 or negative, where only the general power gives Caffe's results.
    if window and k > 0 and weight >= 0 and beta > 0:
        return Variant(window_entry, cells.lrn_cell, window, gpu_entries.inverse_power)
    return Variant(window_entry, cells.lrn_cell)


@lru_cache(1024)
def _block_for(columns: int, strips: int, planes: int) -> Dimensions:
    """Threads across, down and through the planes, chosen so that few of a warp's lie outside the top."""
    across = _ceil_divide(columns, _ceil_divide(columns, BLOCK_THREADS))  # an even share of a long row
    blocks = (
        (across, down, min(BLOCK_THREADS // (across * down), planes, _MOST_BLOCK_PLANES))
        for down in range(1, min(BLOCK_THREADS // across, strips) + 1)
    )

    def cost(block: Dimensions) -> int:
        # Starting a block counts as one more warp, so that tiny blocks do not win.
        warps = _ceil_divide(prod(block), WARP_THREADS) + 1
        return warps * prod(map(_ceil_divide, (columns, strips, planes), block))

    return min(blocks, key=cost)


def _ceil_divide(count: int, size: int) -> int:
    return -(-count // size)


def _ranges(items: int, steps_each: int, longest: int) -> Iterator[range]:
    """`pieces`, with each cut further if one launch cannot cover it."""
    for part in pieces(items, steps_each):
        for first in range(part.start, part.stop, longest):
            yield range(first, min(first + longest, part.stop))


def _raw_kernel(variant: Variant) -> Any:
    """The variant's entry point, wrapped by `cupyx.jit`, which compiles it when it is first launched."""
    functions: dict[str, Function] = {helper.__name__: helper for helper in cells.HELPERS}
    functions |= {"cell": variant.cell, "larger": gpu_entries.larger, "inverse_power": variant.power}
    if variant.window:
        functions["row_limit"], functions["column_limit"] = map(_constant, variant.window)

    # `cupyx.jit` calls only what it has wrapped, and the originals must stay plain for numba. So each
    # function is copied, with the wrapped copies of those that it calls among its globals.
    @cache
    def wrapped(function: Function) -> Any:
        called = {name: wrapped(functions[name]) for name in function.__code__.co_names if name in functions}
        copy = FunctionType(function.__code__, function.__globals__ | called, closure=function.__closure__)
        return jit.rawkernel(device=function is not variant.entry)(copy)

    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # "is experimental"
        return wrapped(variant.entry)


def _constant(number: int) -> Function:
    def limit(count: int) -> int:
        return number

    return limit


RAW_KERNELS = {variant: _raw_kernel(variant) for variant in _VARIANTS}
