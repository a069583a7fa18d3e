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
from compute.kernels.simd import LANES
from params.net.geometry import Axis

_EPILOGUE_FIELDS = len(Epilogue._fields)


class Grid(NamedTuple):
    """The sizes that the kernels on grids take. The offsets of a window's `taps` follow them."""

    source_size: int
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
        images * channels * height * width, height, width, rows, columns, y.stride, x.stride, y.pad, x.pad,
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
def _real_cells(size: int, pad: int, stride: int, phase: int, limit: int) -> tuple[int, int]:
    """Along one axis of a phase: its first cell that is not padding, and one past its last."""
    if stride == 1:
        return pad, min(size + pad, limit)
    return -((phase - pad) // stride), min(-((phase - pad - size) // stride), limit)


@helper
def lay_out(grid: Grid, source: Array, plane: int, target: Array, start: int, blank: float) -> None:
    """Copy a plane's values into a grid whose padding is `blank` already."""
    stride = grid.stride_w
    # The tensor's last rows are gathered, since whole registers would reach beyond its end.
    last_safe = grid.source_size - grid.width - stride * LANES
    for phase_x in range(grid.phases_w):
        first_x, stop_x = _real_cells(grid.width, grid.pad_w, stride, phase_x, grid.pitch)
        count = stop_x - first_x
        last = (count - 1) & -LANES
        for phase_y in range(grid.phases_h if count > 0 else 0):
            first_y, stop_y = _real_cells(grid.height, grid.pad_h, grid.stride_h, phase_y, grid.lines)
            at = (plane * grid.height + first_y * grid.stride_h + phase_y - grid.pad_h) * grid.width
            at += first_x * stride + phase_x - grid.pad_w
            to = (
                start + (phase_y * grid.phases_w + phase_x) * grid.phase_size + first_y * grid.pitch + first_x
            )
            for _ in range(first_y, stop_y):
                way = stride if at <= last_safe else 0
                for x in range(0, last, LANES):
                    simd.store(target, to + x, spaced(source, at + x * stride, way, stride, LANES))
                values = spaced(source, at + last * stride, way, stride, count - last)
                simd.store(target, to + last, simd.first(values, count - last, blank))
                at, to = at + grid.stride_h * grid.width, to + grid.pitch


@helper
def spaced(source: Array, at: int, way: int, stride: int, count: int) -> Any:
    """`count` values that lie `stride` apart. `way` is the stride again if whole registers are readable."""
    if way == 1:
        return simd.load(source, at, LANES)
    if way == 2:
        return simd.load_every(source, at, 2)
    if way == 3:
        return simd.load_every(source, at, 3)
    if way == 4:
        return simd.load_every(source, at, 4)
    return simd.gather(source, at, stride, count)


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
    for plane in range(first, stop):
        fill(top, plane * grid.plane_size, grid.plane_size, 0.0)
        lay_out(grid, source, plane, top, plane * grid.plane_size, 0.0)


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
