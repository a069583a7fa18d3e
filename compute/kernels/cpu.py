"""The kernels on the CPU: compiled by numba when first needed, cached on disk, and run without the GIL."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from math import prod

import numpy as np

from compute.arrays import FLOAT, Array, HostArray, Mask
from compute.cancellation import piece_steps
from compute.errors import ComputeError
from compute.kernels import cells, folding, grids, products, rows, softmax, stand_ins, suppression, winograd
from compute.kernels.background import in_background
from compute.kernels.cells import LrnFactors, LrnSizes, PoolSizes
from compute.kernels.compiling import Kernel, helper, read_record
from compute.kernels.cpu_convolution import dense_launch, folding_deconvolver, grid_convolvers
from compute.kernels.epilogue import Epilogue
from compute.kernels.operations import (
    FEW_ROWS,
    Cell,
    Convolver,
    Deconvolver,
    Kernels,
    Windows,
    lrn_cell_steps,
    pool_cell_steps,
    pool_layout,
)
from compute.kernels.recordings import CpuRecording
from compute.kernels.rows import Lrn, Pool
from compute.kernels.simd import LANES, WIDE
from compute.kernels.threads import CORES, NOTHING, Launch
from params.net.geometry import PoolGeometry

for _function in (*cells.HELPERS, *cells.POOL_CELLS, *cells.LRN_CELLS):
    helper(_function)

_CORE_CACHE_VALUES = 2**18
_LARGEST_REUSED_BYTES = 31 * 2**20
_LRN_STEPS = 1  # for the power of one value
_SOFTMAX_STEPS = 8  # for a register of values
_OVERLAP_STEPS = 4  # for a register of boxes
_VALUES_PER_STEP = LANES  # that vectors join
_ROW_MODES: dict[Cell, int] = {cells.max_cell: rows.MAX, cells.average_cell: rows.AVERAGE}
_NO_FACTORS = np.zeros(3, np.float32)
_UNCHANGED = Epilogue().table(1)
_RECTIFIER = Epilogue(floor=0.0).table(1)


def _cell_kernel(cell: Cell) -> Kernel:
    def pool(
        first: int, stop: int, sizes: Array, source: Array, top: Array,
        weights: Array, factors: Array, side: Array, scratch: Array,
    ) -> None:  # fmt: skip
        pool = read_record(sizes, Pool)
        for line in range(first // pool.columns, -(-stop // pool.columns)):
            plane, row, start = line // pool.rows, line % pool.rows, line * pool.columns
            for index in range(max(start, first), min(start + pool.columns, stop)):
                window = cells.window_at(
                    plane, row, index - start, pool.height, pool.width,
                    pool.kernel_h, pool.stride_h, pool.pad_h, pool.kernel_w, pool.stride_w, pool.pad_w,
                )  # fmt: skip
                cell(index, source, top, side, *window)

    def lrn(
        first: int, stop: int, sizes: Array, source: Array, top: Array,
        weights: Array, factors: Array, side: Array, scratch: Array,
    ) -> None:  # fmt: skip
        channels, height, width, reach = read_record(sizes, Lrn)
        for index in range(first, stop):
            cell(index, source, top, channels, height, width, reach, factors[0], factors[1], factors[2])

    return Kernel(pool if cell in cells.POOL_CELLS else lrn, cell.__name__)


_CELL_KERNELS = {cell: _cell_kernel(cell) for cell in (*cells.POOL_CELLS, *cells.LRN_CELLS)}
_CELLS_WITH_STAND_INS = (*_ROW_MODES, *cells.LRN_CELLS)
# In the order in which to compile them: first those that nothing can stand in for, and then the most used.
KERNELS = (
    *(kernel for cell, kernel in _CELL_KERNELS.items() if cell not in _CELLS_WITH_STAND_INS),
    products.in_place_kernel,
    grids.layout_kernel,
    products.packing_kernel,
    *rows.HALVING_KERNELS.values(),
    grids.epilogue_kernel,
    products.dense_kernel,
    products.depthwise_kernel,
    softmax.softmax_kernel,
    rows.across_kernel,
    *rows.WINDOW_KERNELS.values(),
    rows.whole_plane_kernel,
    *rows.SAME_SIZE_KERNELS.values(),
    folding.fold_kernel,
    winograd.winograd_kernel,
    suppression.suppression_kernel,
    *(_CELL_KERNELS[cell] for cell in _CELLS_WITH_STAND_INS),
)


def _row_steps(width: int, window_rows: int, line: int, window_columns: int) -> int:
    """The work for one row of the top: joining a window's rows into a line, and sliding along that."""
    return (width * window_rows + line * (window_columns + 2)) // _VALUES_PER_STEP + 4


@lru_cache(1024)
def _row_pooling(mode: int, pool: Pool, planes: int, threads: int) -> tuple[Launch, HostArray] | None:
    """The launch, and its factors."""
    height, width, out_h, out_w, kernel_h, stride_h, pad_h, kernel_w, stride_w, pad_w = pool
    line, area = rows.line_length(pool), height * width
    # Lines hold their padding, which only an absurd kernel or stride makes much longer than a row.
    if line > 8 * (width + WIDE):
        return None
    if (out_h, out_w, kernel_h, kernel_w, pad_h, pad_w) == (1, 1, height, width, 0, 0):
        return Launch(
            rows.whole_plane_kernel, (area, mode), planes, area // _VALUES_PER_STEP + 2, threads
        ), NOTHING
    steps = _row_steps(width, min(kernel_h, height), line, kernel_w)
    is_centred = (stride_h, stride_w, kernel_h, kernel_w) == (1, 1, 2 * pad_h + 1, 2 * pad_w + 1)
    if is_centred and area <= rows.LARGEST_SAME_SIZE_PLANE:
        kernel, scratch, factors = rows.SAME_SIZE_KERNELS[mode], rows.same_size_scratch(pool), _NO_FACTORS
    elif (stride_w, pad_w) == (2, 0) and kernel_w in (2, 3):
        lanes = LANES if out_w > LANES // 2 else LANES // 2
        kernel, scratch, factors = rows.HALVING_KERNELS[mode, lanes], 0, rows.divisors(pool)
    else:
        kernel, scratch, factors = rows.WINDOW_KERNELS[mode], rows.window_scratch(pool), rows.divisors(pool)
    return Launch(kernel, pool, planes * out_h, steps, threads, scratch), factors


@lru_cache(1024)
def _row_lrn(cell: Cell, sizes: LrnSizes, planes: int, threads: int) -> Launch | None:
    channels, height, width, reach = sizes
    area, side = height * width, 2 * reach + 1
    if cell is cells.across_cell:
        steps = area * (_LRN_STEPS + min(side, channels) // _VALUES_PER_STEP)
        return Launch(rows.across_kernel, sizes, planes, steps, threads)
    if area > rows.LARGEST_SAME_SIZE_PLANE:
        return None
    pool = Pool(height, width, height, width, side, 1, reach, side, 1, reach)
    steps = _LRN_STEPS * width + _row_steps(width, min(side, 2 * height), width, min(side, 2 * width))
    kernel = rows.SAME_SIZE_KERNELS[rows.LRN_WITHIN]
    return Launch(kernel, pool, planes * height, steps, threads, rows.same_size_scratch(pool))


class _Finisher(Convolver):
    def __init__(self, shape: tuple[int, ...], adds: bool, threads: int) -> None:
        planes = grids.Planes(shape[1], prod(shape[2:]), adds)
        self.launch = Launch(grids.epilogue_kernel, planes, prod(shape[:2]), planes.area // 4 + 4, threads)

    def __call__(self, images: Array, top: Array, filters: Array, epilogue: Array, addend: Array) -> bool:
        self.launch(images, top, filters, epilogue, addend)
        return True


_finisher = lru_cache(1024)(_Finisher)


def _is_ready(kernel: Kernel) -> bool:
    return bool(kernel.address) or kernel.is_usable(waits=not in_background.is_set())


def _floats(tensor: Array) -> Array:
    """As a kernel must have it."""
    return np.asarray(tensor, FLOAT, "C")


def _launched(launch: Launch, shape: tuple[int, ...], factors: Array, tensor: Array) -> Array:
    """The top of a kernel that needs no weights."""
    top = np.empty(shape, FLOAT)
    launch(_floats(tensor), top, NOTHING, factors)
    return top


class CellKernels(Kernels):
    """The definitions as they stand."""

    def __init__(self, threads: int = CORES) -> None:
        super().__init__(np)
        self.threads = threads
        self.cached_values = threads * _CORE_CACHE_VALUES

    def run_pool(self, cell: Cell, source: Array, top: Array, side: Array, sizes: PoolSizes) -> None:
        self._cells(cell, sizes, top.size, pool_cell_steps(sizes))(_floats(source), top, side=side)

    def run_lrn(self, cell: Cell, source: Array, top: Array, sizes: LrnSizes, factors: LrnFactors) -> None:
        self._cells(cell, sizes, top.size, lrn_cell_steps(cell, sizes))(
            _floats(source), top, factors=_floats(factors)
        )

    def _cells(self, cell: Cell, sizes: Sequence[int], count: int, steps_each: int) -> Launch:
        if not _CELL_KERNELS[cell].compile():
            raise ComputeError("numba cannot compile its kernel for this processor")
        return Launch(_CELL_KERNELS[cell], sizes, count, steps_each, self.threads)


class CpuKernels(CellKernels):
    """Tuned kernels where they suit the work and can be compiled, and the definitions elsewhere.

    While kernels are being compiled in the background, it does without those that are not ready.
    """

    recorder = CpuRecording

    def __init__(self, threads: int = CORES) -> None:
        super().__init__(threads)
        # glibc returns freed memory to the system unless it has seen a larger block freed. Taking it back
        # for the next run costs as much as computing it. This block is never touched, so it costs nothing.
        np.empty(_LARGEST_REUSED_BYTES, np.uint8)

    def run_pool(self, cell: Cell, source: Array, top: Array, side: Array, sizes: PoolSizes) -> None:
        mode, planes = _ROW_MODES.get(cell), top.size // (sizes[2] * sizes[3])
        tuned = None if mode is None else _row_pooling(mode, Pool(*sizes), planes, self.threads)
        if tuned and self._can_use(tuned[0]):
            tuned[0](_floats(source), top, NOTHING, tuned[1])
        elif cell in _CELLS_WITH_STAND_INS and not _is_ready(_CELL_KERNELS[cell]):
            top[:] = stand_ins.pooled(cell, source, sizes)
        else:
            super().run_pool(cell, source, top, side, sizes)

    def run_lrn(self, cell: Cell, source: Array, top: Array, sizes: LrnSizes, factors: LrnFactors) -> None:
        launch = _row_lrn(cell, sizes, top.size // (sizes[1] * sizes[2]), self.threads)
        if launch and self._can_use(launch):
            launch(_floats(source), top, NOTHING, _floats(factors))
        elif not _is_ready(_CELL_KERNELS[cell]):
            top[:] = stand_ins.normalised(cell, source, sizes, factors)
        else:
            super().run_lrn(cell, source, top, sizes, factors)

    def convolvers(self, windows: Windows, adds: bool, approximate: bool) -> Sequence[Convolver]:
        ways = [
            way for way in grid_convolvers(windows, adds, self.threads) if approximate or not way.transform
        ]
        return ways if all(self._can_use(launch) for way in ways for launch in way.launches) else ()

    def finisher(self, shape: tuple[int, ...], adds: bool) -> Convolver | None:
        finisher = _finisher(shape, adds, self.threads)
        return finisher if self._can_use(finisher.launch) else None

    def pooler(self, cell: Cell, shape: tuple[int, ...], geometry: PoolGeometry) -> Callable[[Array], Array]:
        top_shape, sizes = pool_layout(shape, geometry)
        tuned = _row_pooling(_ROW_MODES[cell], Pool(*sizes), prod(shape[:2]), self.threads)
        if not (tuned and self._can_use(tuned[0])):
            return super().pooler(cell, shape, geometry)
        launch, factors = tuned
        return partial(_launched, launch, top_shape, factors)

    def softmaxer(self, shape: tuple[int, ...]) -> Callable[[Array], Array] | None:
        items, classes, positions = shape
        registers, parts = classes, -(-positions // LANES)
        if positions == 1:
            registers = -(-classes // LANES)
        sizes, steps = softmax.Scores(classes, positions), _SOFTMAX_STEPS * (registers + 1)
        launch = Launch(softmax.softmax_kernel, sizes, items * parts, steps, self.threads, registers * LANES)
        if prod(shape) and classes <= softmax.MOST_CLASSES and self._can_use(launch):
            return partial(_launched, launch, shape, NOTHING)
        return None

    def deconvolver(self, windows: Windows) -> Deconvolver | None:
        way = folding_deconvolver(windows, self.threads)
        return way if way and all(map(self._can_use, way.launches)) else None

    def survivors(
        self, corners: HostArray, candidates: Mask, factors: Sequence[float], limit: int
    ) -> Mask | None:
        classes, count = candidates.shape
        limit = min(limit, count)
        steps, room = count * (limit // LANES + 1) * _OVERLAP_STEPS, (suppression.CORNERS + 1) * limit + LANES
        sizes = suppression.Boxes(count, limit)
        launch = Launch(suppression.suppression_kernel, sizes, classes, steps, self.threads, room)
        if not (limit and self._can_use(launch)):
            return None
        kept = np.array(candidates, FLOAT, order="C")
        launch(_floats(corners), kept, NOTHING, _floats(factors))
        return kept.astype(bool)

    def rectified(self, tensor: Array) -> Array:
        finish = self.finisher((prod(tensor.shape[:2]), 1, prod(tensor.shape[2:])), False)
        if finish is None or tensor.ndim < 3:
            return super().rectified(tensor)
        top = np.empty(tensor.shape, np.float32)
        finish(_floats(tensor), top, NOTHING, _RECTIFIER, NOTHING)
        return top

    def dense(self, rows: Array, matrix: Array) -> Array:
        """A few rows do without BLAS, whose threads go on spinning on the cores that ours need."""
        if rows.size and len(rows) <= FEW_ROWS and rows.shape[1] == matrix.shape[1]:
            launch = dense_launch(*rows.shape, len(matrix), False, False, self.threads)
            if self._can_use(launch):
                top = np.empty((len(rows), len(matrix)), np.float32)
                launch(_floats(rows), top, _floats(matrix), _UNCHANGED)
                return top
        return super().dense(rows, matrix)

    def _can_use(self, launch: Launch) -> bool:
        if launch.steps_each > piece_steps():
            return False  # it could not be cancelled in time
        return _is_ready(launch.kernel)
