"""Choosing the CPU's kernel for a convolution, and cutting its work to fit the caches and the cores."""

from functools import lru_cache
from math import prod

import numpy as np
from msgspec.structs import replace

from compute.arrays import FLOAT, Array
from compute.cancellation import check_cancelled
from compute.kernels import folding, grids, products, winograd
from compute.kernels.epilogue import Epilogue
from compute.kernels.grids import Grid, grid_of, places, tap_offsets
from compute.kernels.matmul import matmul
from compute.kernels.operations import Convolver, Deconvolver, Windows, spans
from compute.kernels.simd import LANES
from compute.kernels.threads import Launch
from compute.kernels.tiles import TILE_COLUMNS, TILE_ROWS, TILE_VECTORS
from params.net.geometry import Axis

PRODUCTS_PER_STEP = 4 * LANES
# What a core works on at once is sized for a second-level cache of 512 KB.
_PANEL_VALUES = 40_000
_SUM_VALUES = 40_000
_DENSE_BAND_VALUES = 2**16
_DEEPEST_BLOCK = 640
_DEEPEST_IN_PLACE = 2**13
_MOST_FILTERS_IN_PLACE = 96
_PAGE_VALUES = 1024
_CACHE_WAYS = 8
_LONGEST_BAND = 16 * TILE_COLUMNS
_ITEMS_FOR_A_THREAD = 3
_GAPLESS_COST = 2  # for each place, in filters
_MOST_TAPS = 2**12
_MOST_WASTE = 16  # how many times the size of its source and top a grid may be
# Measured: what Winograd's transforms cost for each input and each output channel, in products of a cell,
# and how much slower its many short sums are than one long one.
_INPUT_TRANSFORM_COST, _OUTPUT_TRANSFORM_COST, _SHORT_SUM_COST = 12, 10, 1.15
_FEWEST_CELLS_TO_TRANSPOSE = 128  # for fewer, a deconvolution's weights are better left to BLAS as they are
_MOST_WINOGRAD_FILTERS = 2**20  # which take 150 MB when transformed


def _parts(count: int, most: int) -> int:
    return -(-count // most)


def _part_size(count: int, parts: int, unit: int) -> int:
    """The size, in whole units, that cuts `count` into no more than that many parts."""
    return _parts(_parts(count, parts), unit) * unit


class _GridConvolver(Convolver):
    """Runs one kernel, after laying out the source if that kernel needs it."""

    def __init__(self, main: Launch, layout: Launch | None = None, room: int = 0) -> None:
        self._main, self._layout = main, layout
        self.launches = [main, layout] if layout else [main]
        self.room = room

    def __call__(self, images: Array, top: Array, filters: Array, epilogue: Array, addend: Array) -> bool:
        if self._layout is None:
            self._main(images, top, filters, epilogue, addend)
            return True
        laid_out = np.empty(self.room + 1, FLOAT)
        laid_out[-1] = 0  # where a kernel can report that it failed
        self._layout(images, laid_out)
        self._main(laid_out, top, filters, epilogue, addend)
        return not laid_out[-1]


@lru_cache(1024)
def dense_launch(count: int, depth: int, outputs: int, adds: bool, epilogues: bool, threads: int) -> Launch:
    band = max(_DENSE_BAND_VALUES // (depth * TILE_VECTORS), 1) * TILE_VECTORS
    items = _parts(count, band) * _parts(outputs, TILE_ROWS)
    steps = TILE_ROWS * (min(count, band) + TILE_VECTORS) * (depth + 32) // PRODUCTS_PER_STEP
    sizes = products.Dense(count, depth, outputs, band, adds, epilogues)
    return Launch(products.dense_kernel, sizes, items, steps, threads, products.DENSE_SCRATCH)


@lru_cache(1024)
def grid_convolvers(windows: Windows, adds: bool, threads: int) -> list[_GridConvolver]:
    """The ways to do a convolution, the fastest first. None suits absurd windows."""
    (images, channels, height, width), y, x = windows.shape, windows.y, windows.x
    rows, columns = windows.rows, windows.columns
    if not images * channels * height * width * windows.outputs * rows * columns:
        return []
    is_whole_image = (y.kernel, x.kernel, y.pad, x.pad) == (height, width, 0, 0)
    if is_whole_image and y.dilation == x.dilation == windows.groups == 1:
        launch = dense_launch(images, channels * height * width, windows.outputs, adds, True, threads)
        return [_GridConvolver(launch)]
    grid = grid_of(windows.shape, y, x, rows, columns)._replace(
        inputs=channels // windows.groups,
        outputs=windows.outputs // windows.groups,
        groups=windows.groups,
        adds=adds,
    )
    useful = height * width + rows * columns + LANES * grid.taps
    if grid.taps > _MOST_TAPS or grid.plane_size > _MOST_WASTE * useful:
        return []
    if grid.inputs == 1 and grid.outputs < TILE_ROWS:
        steps = grid.plane_size // 4 + grid.outputs * places(grid) * (grid.taps + 4) // LANES
        sizes = (*grid, *tap_offsets(grid, y, x))
        scratch = products.depthwise_scratch(grid)
        launch = Launch(products.depthwise_kernel, sizes, images * channels, steps, threads, scratch)
        return [_GridConvolver(launch)]
    if y == x == Axis(1):  # the source is its own grid, and each plane one long row
        area = rows * columns
        grid = grid._replace(rows=1, columns=area, pitch=area, plane_size=area)
        return [_GridConvolver(_direct_launch(grid, [0], images, threads))]
    if (y.stride, x.stride, y.pad, x.pad, grid.lines, grid.pitch) == (1, 1, 0, 0, height, width):
        grid = grid._replace(plane_size=height * width)  # here too the source is its own grid
        direct = _GridConvolver(_direct_launch(grid, tap_offsets(grid, y, x), images, threads))
    else:
        launch = _direct_launch(grid, tap_offsets(grid, y, x), images, threads)
        direct = _GridConvolver(launch, *_layout(grid, windows, threads))
    return [_winograd(windows, adds, threads), direct] if _repays_winograd(windows, grid) else [direct]


def _repays_winograd(windows: Windows, grid: Grid) -> bool:
    y, x, inputs, outputs = windows.y, windows.x, grid.inputs, grid.outputs
    if (
        not (y.kernel, y.stride, y.dilation) == (x.kernel, x.stride, x.dilation) == (3, 1, 1)
        or windows.groups > 1
        or inputs * outputs > _MOST_WINOGRAD_FILTERS
        or min(grid.rows, grid.columns) <= 2 * winograd.STEP
    ):
        return False
    tiles = _parts(grid.rows, winograd.STEP) * (_parts(grid.columns, winograd.STEP) + 1) - 1
    filters = outputs + _INPUT_TRANSFORM_COST + _OUTPUT_TRANSFORM_COST * outputs / inputs
    cost = winograd.CELLS * _parts(tiles, LANES) * filters * _SHORT_SUM_COST
    return cost < grid.taps * _parts(places(grid), LANES) * outputs


def _layout(grid: Grid, windows: Windows, threads: int) -> tuple[Launch, int]:
    planes = prod(windows.shape[:2])
    steps = grid.plane_size // 3 * min(grid.stride_w, 4)  # strided reads take longer, up to a full gather
    return Launch(grids.layout_kernel, grid, planes, steps, threads), planes * grid.plane_size


def _chunk(outputs: int, most: int, stretches: int, threads: int) -> int:
    """How many filters an item takes: no more than `most`, and so few that all threads have work."""
    chunks = _parts(outputs, most)
    if threads > 1 and stretches < threads * _ITEMS_FOR_A_THREAD:
        # Each chunk prepares its inputs anew, so there are just enough to share out evenly.
        while stretches * chunks % threads and chunks * TILE_ROWS < outputs:
            chunks += 1
    return _part_size(outputs, chunks, TILE_ROWS)


def _direct_launch(grid: Grid, offsets: list[int], images: int, threads: int) -> Launch:
    depth = grid.inputs * grid.taps
    if _repays_packing(grid):
        grid = _without_gaps(grid)._replace(block=_part_size(depth, _parts(depth, _DEEPEST_BLOCK), 4))
        grid = _banded(grid, _PANEL_VALUES // grid.block, images, threads)
        kernel, scratch, copying = products.packing_kernel, products.packing_scratch, TILE_ROWS
    else:
        grid = _banded(grid, _PANEL_VALUES // (grid.inputs * grid.phases_h * grid.phases_w), images, threads)
        offsets = [channel * grid.plane_size + offset for channel in range(grid.inputs) for offset in offsets]
        kernel, scratch, copying = products.in_place_kernel, products.in_place_scratch, TILE_ROWS // 4
    count = places(grid)
    stretches = images * grid.groups * _parts(count, grid.band)
    most = _SUM_VALUES // grid.band if 0 < grid.block < depth else grid.outputs
    grid = grid._replace(chunk=_chunk(grid.outputs, most, stretches, threads))
    steps = min(grid.band, count) * (grid.chunk + copying) * (depth + 8) // PRODUCTS_PER_STEP
    items = stretches * _parts(grid.outputs, grid.chunk)
    return Launch(kernel, (*grid, *offsets), items, steps, threads, scratch(grid))


def _repays_packing(grid: Grid) -> bool:
    """Whether to copy what the filters read into panels, rather than read it where it lies."""
    if places(grid) < LANES or grid.inputs * grid.taps > _DEEPEST_IN_PLACE:
        return True
    # Planes that are whole pages apart contend for a few sets of the cache.
    contends = grid.inputs > _CACHE_WAYS and grid.plane_size % _PAGE_VALUES == 0
    most = TILE_ROWS if contends else _MOST_FILTERS_IN_PLACE
    return grid.outputs > most or _without_gaps(grid, 2 * _GAPLESS_COST) is not grid


def _without_gaps(grid: Grid, cost: int = _GAPLESS_COST) -> Grid:
    """Leaving out the places between rows saves their products, but makes copying all others slower."""
    gap, area = grid.pitch - grid.columns, grid.rows * grid.columns
    if grid.columns < LANES or gap * grid.outputs <= cost * grid.columns:
        return grid
    return grid._replace(run=grid.columns, gap=gap, rows=1, columns=area, pitch=area)


def _banded(grid: Grid, fitting: int, images: int, threads: int) -> Grid:
    """With bands of about as many places as fit the cache, which the threads can share out evenly."""
    count, groups = places(grid), images * grid.groups
    bands = _parts(count, min(max(fitting, 3 * TILE_COLUMNS), _LONGEST_BAND))
    if bands > 1 or count > grid.outputs:
        bands = _parts(bands * groups, threads) * threads // groups
    return grid._replace(band=_part_size(count, bands, TILE_COLUMNS))


def _winograd(windows: Windows, adds: bool, threads: int) -> _GridConvolver:
    images, channels, _, _ = windows.shape
    y, x = (replace(axis, kernel=winograd.SIDE, stride=winograd.STEP) for axis in (windows.y, windows.x))
    grid = grid_of(windows.shape, y, x, *(_parts(n, winograd.STEP) for n in (windows.rows, windows.columns)))
    stretches = images * _parts(places(grid), TILE_COLUMNS)
    chunk = _chunk(windows.outputs, max(channels // 2, 32), stretches, threads)
    grid = grid._replace(
        rows=windows.rows,
        columns=windows.columns,
        inputs=channels,
        outputs=windows.outputs,
        chunk=chunk,
        adds=adds,
    )
    steps = winograd.CELLS * TILE_COLUMNS * (chunk + 16) * (channels + 16) // PRODUCTS_PER_STEP
    items = stretches * _parts(windows.outputs, chunk)
    sizes = (*grid, *tap_offsets(grid, y, x))
    launch = Launch(winograd.winograd_kernel, sizes, items, steps, threads, winograd.scratch_size(grid))
    convolver = _GridConvolver(launch, *_layout(grid, windows, threads))
    convolver.transform, launch.flag_at = winograd.transformed_filters, convolver.room
    return convolver


class _FoldingDeconvolver(Deconvolver):
    """For each image, a 1×1 convolution gives every cell its window, and then the windows are added up."""

    def __init__(self, windows: Windows, line: int, threads: int) -> None:
        (images, channels, height, width), y, x, inputs, groups, rows, columns = windows
        taps = y.kernel * x.kernel
        self._top_shape, self._groups = windows.shape, groups
        self._windows_shape = groups, channels // groups * taps, rows * columns
        self.room = prod(self._windows_shape)
        sizes = folding.Fold(
            channels, height, width, rows, columns,
            y.kernel, y.stride, y.pad, y.dilation, x.kernel, x.stride, x.pad, x.dilation, line,
        )  # fmt: skip
        steps = self.room // (2 * channels * height) + 4 * y.kernel + line // LANES
        self._fold = Launch(folding.fold_kernel, sizes, channels * height, steps, threads, line)
        self.launches, self._multiply = [self._fold], None
        if images * rows * columns >= _FEWEST_CELLS_TO_TRANSPOSE or inputs == groups:
            cells = Windows(
                (1, inputs, rows, columns), Axis(1), Axis(1), channels * taps, groups, rows, columns
            )
            self._multiply = grid_convolvers(cells, False, threads)[-1]
            self._unchanged = Epilogue().table(channels * taps)
            self.launches += self._multiply.launches

    def __call__(self, images: Array, weights: Array, biases: Array) -> Array:
        top, unrolled = np.empty(self._top_shape, FLOAT), np.empty(self._windows_shape, FLOAT)
        filters = weights.reshape(self._groups, len(weights) // self._groups, -1).transpose(0, 2, 1)
        if self._multiply:
            filters = np.ascontiguousarray(filters)
        for image, planes in zip(images, top, strict=True):
            check_cancelled()
            if self._multiply:
                self._multiply(image, unrolled, filters, self._unchanged, image)
            else:
                matmul(np, filters, image.reshape(self._groups, filters.shape[2], -1), unrolled)
            self._fold(unrolled, planes, factors=biases)
        return top


@lru_cache(1024)
def folding_deconvolver(windows: Windows, threads: int) -> _FoldingDeconvolver | None:
    """`windows` is the convolution that leads from the top back to the source. None if it is absurd."""
    x, width = windows.x, windows.shape[3]
    line = max(*spans([x], [windows.columns]), x.pad + width) + LANES
    is_empty = not prod(windows.shape) * windows.outputs * windows.rows * windows.columns
    if is_empty or line > _MOST_WASTE * (width + LANES) or windows.y.kernel * x.kernel > _MOST_TAPS:
        return None
    return _FoldingDeconvolver(windows, line, threads)
