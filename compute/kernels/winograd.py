"""3×3 convolution by Winograd's F(4×4, 3×3), which needs a quarter of the multiplications.

See Lavin and Gray, "Fast Algorithms for Convolutional Neural Networks" (2015). Tiles of 6×6 inputs, 4 apart,
are windows on a grid, and a register holds one cell of several tiles. The results are within about 1e-5 of
the largest value nearby, so it suits only the inner layers of a net.
"""

from typing import Any

import numpy as np

from compute.arrays import Array, HostArray
from compute.kernels import simd
from compute.kernels.compiling import Kernel, helper, read_record
from compute.kernels.grids import TAPS_AT, Grid, channel_epilogue, finish_run
from compute.kernels.simd import CACHE_LINE, LANES
from compute.kernels.tiles import TILE_COLUMNS, TILE_ROWS, multiply_tile

SIDE, STEP = 6, 4  # of a tile's inputs, and of its outputs
CELLS = SIDE * SIDE
_FILTER_TRANSFORM = np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24
_ALONG_BOTH_AXES = np.kron(_FILTER_TRANSFORM, _FILTER_TRANSFORM).astype(np.float32)
_WORK_ROOM = (CELLS + STEP * STEP) * TILE_COLUMNS


def transformed_filters(weights: HostArray) -> HostArray:
    """For each cell of a tile, a matrix of outputs × inputs."""
    transformed: HostArray = _ALONG_BOTH_AXES @ weights.reshape(-1, 9).T
    return transformed.ravel()


@helper
def _panel_size(grid: Grid) -> int:
    return grid.inputs * TILE_COLUMNS + CACHE_LINE  # or the panels would contend for a few sets of the cache


def scratch_size(grid: Grid) -> int:
    return int(_WORK_ROOM + CELLS * (_panel_size(grid) + (grid.chunk + TILE_ROWS) * TILE_COLUMNS))


@helper
def _store_inputs(target: Array, to: int, step: int, a: Any, b: Any, c: Any, d: Any, e: Any, f: Any) -> None:
    """Transform six inputs along one axis."""
    even, odd, near, far = e - 4 * c, d - 4 * b, e - c, d - b
    simd.store(target, to, 4 * a + (e - 5 * c))
    simd.store(target, to + step, even + odd)
    simd.store(target, to + 2 * step, even - odd)
    simd.store(target, to + 3 * step, near + 2 * far)
    simd.store(target, to + 4 * step, near - 2 * far)
    simd.store(target, to + 5 * step, 4 * b + (f - 5 * d))


@helper
def _six(source: Array, at: int, step: int) -> tuple[Any, ...]:
    return (
        simd.load(source, at, LANES),
        simd.load(source, at + step, LANES),
        simd.load(source, at + 2 * step, LANES),
        simd.load(source, at + 3 * step, LANES),
        simd.load(source, at + 4 * step, LANES),
        simd.load(source, at + 5 * step, LANES),
    )


@helper
def _outputs(source: Array, at: int, step: int) -> tuple[Any, ...]:
    """Transform six products along one axis into four outputs."""
    a, b, c, d, e, f = _six(source, at, step)
    near_sum, near_gap, far_sum, far_gap = b + c, b - c, d + e, d - e
    return a + near_sum + far_sum, near_gap + 2 * far_gap, near_sum + 4 * far_sum, near_gap + 8 * far_gap + f


@Kernel
def winograd_kernel(
    first: int, stop: int, sizes: Array, source: Array, top: Array,
    weights: Array, factors: Array, side: Array, scratch: Array,
) -> None:  # fmt: skip
    """An item is a chunk of the filters on TILE_COLUMNS places of the grids in `source`.

    `rows` and `columns` of the grid are the top's. A tile would spread an infinity or a NaN to all its
    outputs, so where one turns up, the value after the source's last grid is set to 1.
    """
    grid = read_record(sizes, Grid)
    tiles = (grid.lines - 1) * grid.pitch - 1
    chunks, bands = -(-grid.outputs // grid.chunk), -(-tiles // TILE_COLUMNS)
    panel_size, inputs, packed = _panel_size(grid), grid.inputs, -1
    lines, line_size, sums = CELLS * TILE_COLUMNS, STEP * TILE_COLUMNS, _WORK_ROOM + CELLS * panel_size
    check, area = simd.spread(0, LANES), grid.rows * grid.columns
    for item in range(first, stop):
        stretch = item // chunks
        image = stretch // bands
        start = (stretch - image * bands) * TILE_COLUMNS
        count = min(TILE_COLUMNS, tiles - start)
        first_output = (item - stretch * chunks) * grid.chunk
        outputs = min(grid.chunk, grid.outputs - first_output)
        for channel in range(inputs if packed != stretch else 0):
            for x in range(0, count, LANES):
                plane = (image * inputs + channel) * grid.plane_size + start + x
                for row in range(SIDE):
                    at, phase = plane + sizes[TAPS_AT + row * SIDE], grid.phase_size
                    _store_inputs(
                        scratch,
                        row * LANES,
                        SIDE * LANES,
                        simd.load(source, at, LANES),
                        simd.load(source, at + phase, LANES),
                        simd.load(source, at + 2 * phase, LANES),
                        simd.load(source, at + 3 * phase, LANES),
                        simd.load(source, at + 1, LANES),
                        simd.load(source, at + phase + 1, LANES),
                    )
                for column in range(SIDE):
                    a, b, c, d, e, f = _six(scratch, column * SIDE * LANES, LANES)
                    to = _WORK_ROOM + column * panel_size + channel * TILE_COLUMNS + x
                    _store_inputs(scratch, to, SIDE * panel_size, a, b, c, d, e, f)
        packed, vectors = stretch, (count + LANES - 1) // LANES
        for cell in range(CELLS):
            for output in range(0, outputs, TILE_ROWS):
                at = (cell * grid.outputs + first_output + output) * inputs
                ahead = at + TILE_ROWS * inputs
                if output + TILE_ROWS >= outputs:
                    ahead = ((cell + 1) * grid.outputs + first_output) * inputs
                multiply_tile(
                    weights, at, inputs, outputs - output, inputs, scratch, _WORK_ROOM + cell * panel_size,
                    vectors, sums + (output * CELLS + cell) * TILE_COLUMNS, CELLS * TILE_COLUMNS,
                    4 * TILE_ROWS, False, ahead,
                )  # fmt: skip
        first_line, stop_line = start // grid.pitch, (start + count - 1) // grid.pitch + 1
        for output in range(outputs):
            for x in range(0, count, LANES):
                for column in range(SIDE):
                    at = sums + (output * CELLS + column) * TILE_COLUMNS + x
                    a, b, c, d = _outputs(scratch, at, SIDE * TILE_COLUMNS)
                    simd.store(scratch, column * LANES, a)
                    simd.store(scratch, (SIDE + column) * LANES, b)
                    simd.store(scratch, (2 * SIDE + column) * LANES, c)
                    simd.store(scratch, (3 * SIDE + column) * LANES, d)
                for row in range(STEP):
                    a, b, c, d = _outputs(scratch, row * SIDE * LANES, LANES)
                    check = check + (a + d) * 0
                    simd.store_interleaved(scratch, lines + row * line_size + x * STEP, a, b, c, d)
            epilogue = channel_epilogue(factors, first_output + output)
            plane = image * grid.outputs + first_output + output
            for line in range(first_line, stop_line):
                offset = line * grid.pitch - start
                x = max(-offset, 0) * STEP
                length = min(grid.columns, (count - offset) * STEP) - x
                for row in range(min(STEP, grid.rows - line * STEP) if length > 0 else 0):
                    at = lines + row * line_size + offset * STEP + x
                    to = (plane * grid.rows + line * STEP + row) * grid.columns + x
                    for ahead in range(to + area, to + area + length, CACHE_LINE):  # the next filter's
                        simd.prefetch(top, ahead, 1)
                    finish_run(scratch, at, top, to, length, epilogue, grid.adds, side)
    if simd.total(check) != 0:
        source[grid.planes * grid.plane_size] = 1
