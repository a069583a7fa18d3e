"""Planes laid out so that each cell of a sliding window is at a fixed offset from its output.

A plane is padded, and dealt into phases: one for each remainder of a row and a column by their strides. In
a phase the window moves by one cell. Outputs are numbered along the phases' lines, so a run of them reads a
run of values, across the ends of rows too. The few outputs that fall between two rows are dropped when
they are stored.
"""

from typing import Any, NamedTuple

from compute.arrays import Array
from compute.kernels import simd
from compute.kernels.compiling import Kernel, helper, read_record
from compute.kernels.epilogue import Epilogue
from compute.kernels.simd import LANES, WIDE
from params.net.geometry import Axis

_EPILOGUE_FIELDS = len(Epilogue._fields)
_TWO_REGISTERS = 2 * LANES


class Grid(NamedTuple):
    """The sizes that the kernels on grids take. The offsets of a window's `taps` follow them."""

    planes: int  # of the source
    height: int
    width: int
    rows: int  # of the output
    columns: int
    stride_h: int
    stride_w: int
    pad_h: int
    pad_w: int
    phases_h: int
    phases_w: int
    lines: int  # in a phase
    pitch: int  # the cells in a line
    phase_size: int
    plane_size: int
    taps: int
    # The rest is for convolutions.
    inputs: int = 1  # channels in a group
    outputs: int = 1
    groups: int = 1
    band: int = 0  # the places in an item of work
    chunk: int = 0  # the output channels in an item
    block: int = 0  # how much of a filter is multiplied at once
    adds: int = 0  # whether there is a tensor to add
    # Where places skip the cells between rows: the length of a row, and the number of those cells.
    run: int = 0
    gap: int = 0


TAPS_AT = len(Grid._fields)


def grid_of(shape: tuple[int, ...], y: Axis, x: Axis, rows: int, columns: int) -> Grid:
    """The grid for windows on a tensor of four axes."""
    images, channels, height, width = shape
    phases_h, phases_w = min(y.stride, y.extent), min(x.stride, x.extent)
    lines, pitch = rows + (y.extent - 1) // y.stride, columns + (x.extent - 1) // x.stride
    overhang = 0
    if x.stride == 1 and (shared := max(width + x.pad, columns)) < pitch <= shared + x.pad:
        pitch, overhang = shared, x.pad  # the padding before a row is also that after the last
    phase_size = lines * pitch + overhang + LANES  # a register may be stored from any cell on
    return Grid(
        images * channels, height, width, rows, columns, y.stride, x.stride, y.pad, x.pad,
        phases_h, phases_w, lines, pitch, phase_size, phases_h * phases_w * phase_size, y.kernel * x.kernel,
    )  # fmt: skip


def tap_offsets(grid: Grid, y: Axis, x: Axis) -> list[int]:
    """Where each cell of the first window lies in a plane's grid."""
    return [
        (row % y.stride * grid.phases_w + column % x.stride) * grid.phase_size
        + row // y.stride * grid.pitch
        + column // x.stride
        for row in [tap * y.dilation for tap in range(y.kernel)]
        for column in [tap * x.dilation for tap in range(x.kernel)]
    ]


@helper
def places(grid: Grid) -> int:
    """How many outputs a plane has, with those between rows."""
    return (grid.rows - 1) * grid.pitch + grid.columns


@helper
def fill(target: Array, start: int, count: int, value: float) -> None:
    """Set `count` values, which must be a register's or more."""
    for at in range(start, start + count, LANES):
        simd.store(target, min(at, start + count - LANES), simd.spread(value, LANES))


@helper
def _deal_registers(
    grid: Grid, source: Array, at: int, stop: int, target: Array, to: int, stride: int
) -> None:
    """Deal a padded row that starts at `at` into a line of each phase. It is padding from cell `stop` on."""
    phase = grid.phase_size
    for x in range(0, grid.pitch, LANES):
        cell, out = x * stride, to + x
        low, high = grid.pad_w - cell, stop - cell
        if stride == 1:
            simd.store(target, out, simd.load_between(source, at + cell, low, high, LANES))
        elif stride == 2:
            values = simd.load_between(source, at + cell, low, high, _TWO_REGISTERS)
            simd.store(target, out, simd.every_other(values, 0, LANES))
            if grid.phases_w > 1:
                simd.store(target, out + phase, simd.every_other(values, 1, LANES))
        else:
            wide = simd.load_between(source, at + cell, low, high, WIDE)
            evens, odds = simd.every_other(wide, 0, _TWO_REGISTERS), simd.every_other(wide, 1, _TWO_REGISTERS)
            simd.store(target, out, simd.every_other(evens, 0, LANES))
            simd.store(target, out + phase, simd.every_other(odds, 0, LANES))
            simd.store(target, out + 2 * phase, simd.every_other(evens, 1, LANES))
            simd.store(target, out + 3 * phase, simd.every_other(odds, 1, LANES))


@helper
def _deal_cells(grid: Grid, source: Array, at: int, stop: int, target: Array, to: int) -> None:
    """Likewise, for any stride."""
    for phase in range(grid.phases_w):
        out, cell = to + phase * grid.phase_size, phase
        for x in range(grid.pitch):
            target[out + x] = source[at + cell] if grid.pad_w <= cell < stop else 0
            cell += grid.stride_w


@helper
def _deal_rows(
    grid: Grid, source: Array, plane: int, target: Array, start: int, clears: bool, way: int
) -> None:
    used = min(grid.pad_w + grid.width, grid.pitch * grid.stride_w)
    for phase in range(grid.phases_h):
        y, to = phase - grid.pad_h, start + phase * grid.phases_w * grid.phase_size
        for _ in range(grid.lines):
            at = (plane * grid.height + y) * grid.width - grid.pad_w
            stop = used if 0 <= y < grid.height else 0
            if stop or clears:
                if way:
                    _deal_registers(grid, source, at, stop, target, to, way)
                else:
                    _deal_cells(grid, source, at, stop, target, to)
            y, to = y + grid.stride_h, to + grid.pitch


@helper
def lay_out(grid: Grid, source: Array, plane: int, target: Array, start: int, clears: bool) -> None:
    """Copy a plane's rows into the lines of a grid. If it `clears`, the lines of padding are written too."""
    # With a loop for each stride, none has to prepare for the others at every row.
    if grid.stride_w == 1:
        _deal_rows(grid, source, plane, target, start, clears, 1)
    elif grid.stride_w == 2:
        _deal_rows(grid, source, plane, target, start, clears, 2)
    elif grid.stride_w == grid.phases_w == 4:
        _deal_rows(grid, source, plane, target, start, clears, 4)
    else:
        _deal_rows(grid, source, plane, target, start, clears, 0)


@helper
def channel_epilogue(table: Array, channel: int) -> tuple[Any, ...]:
    at = channel * _EPILOGUE_FIELDS
    return table[at], table[at + 1], table[at + 2], table[at + 3], table[at + 4]


@helper
def _finished(values: Any, epilogue: tuple[Any, ...]) -> Any:
    _, _, slope, floor, ceiling = epilogue
    if slope != 1:
        values = simd.where_below(values, 0, values * slope, values)
    return simd.lesser(simd.greater(values, floor), ceiling)


@helper
def finish_run(
    sums: Array, at: int, top: Array, to: int, count: int, epilogue: tuple[Any, ...], adds: int, side: Array
) -> None:
    """Store a run of values through an epilogue. If it `adds`, `side` is laid out as the top."""
    scale, shift = epilogue[0], epilogue[1]
    if count < LANES:
        values = simd.load_first(sums, at, count, 0) * scale + shift
        if adds:
            values = values + simd.load_first(side, to, count, 0)
        simd.store_first(top, to, count, _finished(values, epilogue))
        return
    for step in range(0, count, LANES):
        x = min(step, count - LANES)  # the last register overlaps the one before, and needs no mask
        values = simd.load(sums, at + x, LANES) * scale + shift
        if adds:
            values = values + simd.load(side, to + x, LANES)
        simd.store(top, to + x, _finished(values, epilogue))


@helper
def finish_places(
    grid: Grid, sums: Array, at: int, row: int, start: int, stop: int,
    top: Array, plane: int, epilogue: tuple[Any, ...], side: Array,
) -> None:  # fmt: skip
    """Store the outputs from place `start`, which lies in `row`, up to `stop`. Their sums begin at `at`."""
    line, to = row * grid.pitch, (plane * grid.rows + row) * grid.columns
    while line < stop:
        x = max(start - line, 0)
        count = min(grid.columns, stop - line) - x
        if count > 0:
            finish_run(sums, at + line + x - start, top, to + x, count, epilogue, grid.adds, side)
        line, to = line + grid.pitch, to + grid.columns


@Kernel
def layout_kernel(
    first: int, stop: int, sizes: Array, source: Array, top: Array,
    weights: Array, factors: Array, side: Array, scratch: Array,
) -> None:  # fmt: skip
    """Lays out whole planes in the top, with zeros for padding."""
    grid = read_record(sizes, Grid)
    cells = grid.lines * grid.pitch
    for plane in range(first, stop):
        start = plane * grid.plane_size
        for phase in range(start, start + grid.plane_size, grid.phase_size):
            fill(top, phase + cells, grid.phase_size - cells, 0.0)
        lay_out(grid, source, plane, top, start, True)


class Planes(NamedTuple):
    channels: int
    area: int
    adds: int


@Kernel
def epilogue_kernel(
    first: int, stop: int, sizes: Array, source: Array, top: Array,
    weights: Array, factors: Array, side: Array, scratch: Array,
) -> None:  # fmt: skip
    """Only the epilogue in `factors`, on whole planes."""
    channels, area, adds = read_record(sizes, Planes)
    for plane in range(first, stop):
        epilogue = channel_epilogue(factors, plane % channels)
        finish_run(source, plane * area, top, plane * area, area, epilogue, adds, side)
