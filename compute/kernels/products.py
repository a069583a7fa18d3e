"""The CPU's kernels for convolutions and dense layers. `factors` is the table of their epilogue."""

from typing import Any, NamedTuple

from compute.arrays import Array
from compute.kernels import simd
from compute.kernels.compiling import Kernel, helper, read_record
from compute.kernels.grids import (
    TAPS_AT,
    Grid,
    channel_epilogue,
    fill,
    finish_places,
    finish_run,
    lay_out,
    places,
)
from compute.kernels.simd import CACHE_LINE, LANES, WIDE
from compute.kernels.tiles import TILE_COLUMNS, TILE_ROWS, TILE_VECTORS, dot_tile, gather_tile, multiply_tile


def packing_scratch(grid: Grid) -> int:
    return (grid.block + grid.chunk + TILE_ROWS) * grid.band


@helper
def _pack_run(
    grid: Grid, sizes: Array, source: Array, plane: int, tap: int, count: int, block: int, panels: Array
) -> None:
    """Copy what `count` places read at each of `block` taps into panels that are TILE_COLUMNS wide."""
    whole = count - count % TILE_COLUMNS
    ahead = 4 * grid.plane_size if grid.inputs > 4 else grid.band  # what is copied next
    for k in range(block):
        at, to = plane + sizes[TAPS_AT + tap], k * TILE_COLUMNS
        for x in range(0, whole, TILE_COLUMNS):
            simd.prefetch(source, at + x + ahead, TILE_COLUMNS)
            simd.store(panels, to + x * block, simd.load(source, at + x, TILE_COLUMNS))
        for x in range(whole, count, LANES):
            simd.store(panels, to + whole * block + x - whole, simd.load_first(source, at + x, count - x, 0))
        tap += 1
        if tap == grid.taps:
            tap, plane = 0, plane + grid.plane_size


@helper
def _register_in_rows(grid: Grid, place: int, stop: int) -> tuple[int, int, int]:
    """For the register from `place` on: its offset, and how many lanes to read from this row and the next."""
    row = place // grid.run
    in_row = min((row + 1) * grid.run, stop) - place
    return place + row * grid.gap, in_row, stop - place if stop - place > in_row else 0


@helper
def _load_from_rows(source: Array, at: int, gap: int, register: tuple[int, int, int]) -> Any:
    offset, in_row, in_both = register
    return simd.load_first(
        source, at + offset, in_row, simd.load_first(source, at + offset + gap, in_both, 0)
    )


@helper
def _pack_rows(
    grid: Grid, sizes: Array, source: Array, first_plane: int, first_tap: int,
    start: int, count: int, block: int, panels: Array,
) -> None:  # fmt: skip
    """Likewise, but leave out the gaps between rows. A register must lie within two rows."""
    for x in range(0, count, TILE_COLUMNS):
        left = _register_in_rows(grid, start + x, start + count)
        middle = _register_in_rows(grid, start + x + LANES, start + count)
        right = _register_in_rows(grid, start + x + 2 * LANES, start + count)
        plane, tap = first_plane, first_tap
        for to in range(x * block, (x + TILE_COLUMNS) * block, TILE_COLUMNS):
            at = plane + sizes[TAPS_AT + tap]
            simd.store(panels, to, _load_from_rows(source, at, grid.gap, left))
            simd.store(panels, to + LANES, _load_from_rows(source, at, grid.gap, middle))
            simd.store(panels, to + 2 * LANES, _load_from_rows(source, at, grid.gap, right))
            tap += 1
            if tap == grid.taps:
                tap, plane = 0, plane + grid.plane_size


@helper
def _work_of(grid: Grid, item: int) -> tuple[int, int, int, int, int]:
    """An item's group, counted through all images, its first place and their number, and its filters."""
    chunks, bands = -(-grid.outputs // grid.chunk), -(-places(grid) // grid.band)
    stretch = item // chunks
    group = stretch // bands
    start, first_output = (stretch - group * bands) * grid.band, (item - stretch * chunks) * grid.chunk
    count, stop_output = min(grid.band, places(grid) - start), min(first_output + grid.chunk, grid.outputs)
    return group, start, count, first_output, stop_output


@Kernel
def packing_kernel(
    first: int, stop: int, sizes: Array, source: Array, top: Array,
    weights: Array, factors: Array, side: Array, scratch: Array,
) -> None:  # fmt: skip
    """A matrix product whose right side is gathered from the grids in `source`, a block at a time.

    An item is a chunk of a group's filters on a band of places.
    """
    grid = read_record(sizes, Grid)
    depth, band, sums = grid.inputs * grid.taps, grid.band, grid.block * grid.band
    area, is_one_block, packed = grid.rows * grid.columns, depth <= grid.block, (-1, -1)
    for item in range(first, stop):
        group, start, count, first_output, stop_output = _work_of(grid, item)
        row = start // grid.pitch
        first_filter = group % grid.groups * grid.outputs
        for done in range(0, depth, grid.block):
            block = min(grid.block, depth - done)
            if packed != (group, start):
                plane = (group * grid.inputs + done // grid.taps) * grid.plane_size
                if grid.gap:
                    _pack_rows(grid, sizes, source, plane, done % grid.taps, start, count, block, scratch)
                else:
                    _pack_run(grid, sizes, source, plane + start, done % grid.taps, count, block, scratch)
                packed = (group, start) if is_one_block else (-1, -1)
            for output in range(first_output, stop_output, TILE_ROWS):
                rows, at = min(TILE_ROWS, stop_output - output), (first_filter + output) * depth + done
                out = sums if is_one_block else sums + (output - first_output) * band
                # Each tile asks for a share of the next filters.
                ahead, step = at + TILE_ROWS * depth, 4 * TILE_ROWS if is_one_block else 4
                to = (group * grid.outputs + output) * area + start - row * (grid.pitch - grid.columns)
                for x in range(0, count, TILE_COLUMNS):
                    for each in range(TILE_ROWS):  # the top's memory arrives while the sums are worked out
                        simd.prefetch(top, to + each * area + x, TILE_COLUMNS)
                    vectors = (count - x + LANES - 1) // LANES
                    multiply_tile(
                        weights, at, depth, rows, block, scratch, x * block, vectors, out + x, band,
                        step, done > 0, ahead,
                    )  # fmt: skip
                    if not is_one_block:
                        ahead += depth
                for each in range(rows if done + block == depth else 0):
                    epilogue = channel_epilogue(factors, first_filter + output + each)
                    plane = group * grid.outputs + output + each
                    at = out + each * band
                    finish_places(grid, scratch, at, row, start, start + count, top, plane, epilogue, side)


def in_place_scratch(grid: Grid) -> int:
    return TILE_ROWS * (grid.band + LANES)


@Kernel
def in_place_kernel(
    first: int, stop: int, sizes: Array, source: Array, top: Array,
    weights: Array, factors: Array, side: Array, scratch: Array,
) -> None:  # fmt: skip
    """As `packing_kernel`, for filters too few to repay its copying. A plane needs a register of places.

    The offsets in `sizes` go on from the first input channel's taps to those of all the others.
    """
    grid = read_record(sizes, Grid)
    depth, line = grid.inputs * grid.taps, grid.band + LANES
    area = grid.rows * grid.columns
    for item in range(first, stop):
        group, start, count, first_output, stop_output = _work_of(grid, item)
        row = start // grid.pitch
        first_filter, at = group % grid.groups * grid.outputs, group * grid.inputs * grid.plane_size + start
        for output in range(first_output, stop_output, TILE_ROWS):
            rows, plane = min(TILE_ROWS, stop_output - output), group * grid.outputs + output
            to = plane * area + start - row * (grid.pitch - grid.columns)
            for x in range(0, count, TILE_COLUMNS):
                for each in range(rows):
                    simd.prefetch(top, to + each * area + x, TILE_COLUMNS)
                gather_tile(
                    weights, (first_filter + output) * depth, depth, rows, source, at + x,
                    sizes, TAPS_AT, count - x, scratch, LANES + x, line,
                )  # fmt: skip
            for each in range(rows):
                epilogue, sums = channel_epilogue(factors, first_filter + output + each), LANES + each * line
                finish_places(
                    grid, scratch, sums, row, start, start + count, top, plane + each, epilogue, side
                )


def depthwise_scratch(grid: Grid) -> int:
    return int(grid.plane_size + places(grid) + 3 * WIDE + CACHE_LINE)


@Kernel
def depthwise_kernel(
    first: int, stop: int, sizes: Array, source: Array, top: Array,
    weights: Array, factors: Array, side: Array, scratch: Array,
) -> None:  # fmt: skip
    """For groups of one input channel. An item is a plane of the source."""
    grid = read_record(sizes, Grid)
    count, sums = places(grid), (grid.plane_size + 2 * WIDE) & -LANES
    fill(scratch, 0, sums, 0.0)
    group = first % grid.groups
    for plane in range(first, stop):
        lay_out(grid, source, plane, scratch, 0, False)
        for output in range(grid.outputs):
            channel = group * grid.outputs + output
            for x in range(0, count, WIDE):
                total = simd.spread(0, WIDE)
                for tap in range(grid.taps):
                    values = simd.load(scratch, sizes[TAPS_AT + tap] + x, WIDE)
                    total = total + values * weights[channel * grid.taps + tap]
                simd.store(scratch, sums + x, total)
            epilogue = channel_epilogue(factors, channel)
            finish_places(
                grid, scratch, sums, 0, 0, count, top, plane * grid.outputs + output, epilogue, side
            )
        group = group + 1 if group + 1 < grid.groups else 0


class Dense(NamedTuple):
    rows: int
    depth: int
    outputs: int
    band: int  # the rows in an item of work
    adds: int
    epilogues: int  # 1 if each output has its own, and 0 if all share one


DENSE_SCRATCH = TILE_ROWS * TILE_VECTORS


@Kernel
def dense_kernel(
    first: int, stop: int, sizes: Array, source: Array, top: Array,
    weights: Array, factors: Array, side: Array, scratch: Array,
) -> None:  # fmt: skip
    """`source @ weights.T`. An item is TILE_ROWS outputs for a band of rows."""
    rows, depth, outputs, band, adds, epilogues = read_record(sizes, Dense)
    tiles = -(-outputs // TILE_ROWS)
    for item in range(first, stop):
        first_row, output = item // tiles * band, item % tiles * TILE_ROWS
        stop_row, left = min(first_row + band, rows), outputs - output
        for row in range(first_row, stop_row, TILE_VECTORS):
            count = min(TILE_VECTORS, stop_row - row)
            dot_tile(
                weights, output * depth, depth, left, source, row * depth, depth, count, depth, scratch, 0
            )
            for column in range(min(TILE_ROWS, left)):
                epilogue = channel_epilogue(factors, (output + column) * epilogues)
                for each in range(count):
                    to = (row + each) * outputs + output + column
                    finish_run(scratch, each * TILE_ROWS + column, top, to, 1, epilogue, adds, side)
