"""Pooling and LRN on whole rows, which the CPU does far faster than a cell at a time.

They must give what `cells` defines. An item of work is a plane, or a row of the top where a plane could take
too long.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import float32

from compute.arrays import FLT_MAX, Array
from compute.kernels import simd
from compute.kernels.cells import LrnFactors, window_span
from compute.kernels.compiling import Kernel, helper, read_record
from compute.kernels.grids import fill
from compute.kernels.powers import power
from compute.kernels.simd import CACHE_LINE, LANES, WIDE

MAX, AVERAGE, LRN_WITHIN = range(3)
LARGEST_SAME_SIZE_PLANE = 2**23  # that kernel counts cells in floats, up to twice a plane's
# Both are sized so that the values at work stay in the nearest caches.
_BAND_VALUES = 2048
_TILE_VALUES = 4096
_AHEAD = 1024  # how far before their use values are asked for
_LEAD = 4  # wide vectors; a load stalls if it spans stores that were only just made
_NARROW = 2 * LANES  # a row that is no longer would leave most of a wide vector idle
_USUAL_BETA = 0.75


@helper
def safe_bases(beta: float) -> tuple[Any, Any]:
    """The range in which neither a base nor its power leaves the normal numbers."""
    exponent = 120 / max(abs(beta), 1.0)
    return float32(2.0**-exponent), float32(2.0**exponent)


@helper
def damping(squares: Any, factors: LrnFactors, safe: tuple[Any, Any]) -> Any:
    """LRN's (k + weight·squares)^−beta."""
    k, weight, beta = factors
    base = squares * weight + k
    if not simd.all_between(base, safe[0], safe[1]):
        return base**-beta
    if beta == _USUAL_BETA:
        root = simd.square_root(base)
        return 1 / (root * simd.square_root(root))
    return power(base, -beta)


class Pool(NamedTuple):
    """`PoolSizes`, with names."""

    height: int
    width: int
    rows: int
    columns: int
    kernel_h: int
    stride_h: int
    pad_h: int
    kernel_w: int
    stride_w: int
    pad_w: int


class Lrn(NamedTuple):
    """`LrnSizes`, with names."""

    channels: int
    height: int
    width: int
    reach: int


@helper
def _joined(so_far: Any, values: Any, mode: int) -> Any:
    return simd.greater(so_far, values) if mode == MAX else so_far + values


@helper
def _started(own: Any, mode: int) -> Any:
    if mode == MAX:
        return simd.greater(-FLT_MAX, own)
    return own * own if mode == LRN_WITHIN else own


@helper
def _with_pair(so_far: Any, one: Any, other: Any, mode: int) -> Any:
    """A sum adds the pair first, which need not wait for `so_far`."""
    return simd.greater(simd.greater(so_far, one), other) if mode == MAX else so_far + (one + other)


@helper
def _with_rows(so_far: Any, above: Any, below: Any, mode: int) -> Any:
    if mode == LRN_WITHIN:
        return so_far + above * above + below * below
    return _with_pair(so_far, above, below, mode)


@helper
def _remainders(scratch: Array, period: int) -> Any:
    """Lanes that count from 0, and begin again at `period`."""
    for lane in range(WIDE):
        scratch[lane] = lane % period
    return simd.load(scratch, 0, WIDE)


@helper
def _wrapped(values: Any, period: int) -> Any:
    """The remainders of values that are below twice the period."""
    return simd.where_below(values, period, values, values - period)


@helper
def _join_rows(planes: tuple[Any, ...], at: int, place: int, count: int, mode: int) -> Any:
    """Join each of `count` cells with those above and below it. The first lies at `place` in its plane."""
    source, area, width, reach, first_places, blank = planes
    simd.prefetch(source, at + reach * width + _AHEAD, WIDE)
    if reach * width <= place <= area - reach * width - WIDE:  # no lane needs a mask
        so_far = _started(simd.load(source, at, WIDE), mode)
        for row in range(1, reach + 1):
            above = simd.load(source, at - row * width, WIDE)
            so_far = _with_rows(so_far, above, simd.load(source, at + row * width, WIDE), mode)
        return so_far
    so_far = _started(simd.load_first(source, at, count, simd.spread(blank, WIDE)), mode)
    # How many cells of its plane lie before and after each lane; none for one past the end.
    places = _wrapped(first_places + place, area)
    before, after = simd.first(places, count, 0), simd.first(area - 1 - places, count, 0)
    for row in range(1, reach + 1):
        above = simd.load_where(source, at - row * width, before, row * width, blank)
        below = simd.load_where(source, at + row * width, after, row * width, blank)
        so_far = _with_rows(so_far, above, below, mode)
    return so_far


def same_size_scratch(sizes: Pool) -> int:
    return _BAND_VALUES + sizes.width + WIDE


def _same_size_kernel(mode: int) -> Kernel:
    """For centred windows that move by 1. All planes are one long row, and masks stand for the padding."""
    blank = -FLT_MAX if mode == MAX else 0.0

    def kernel(
        first: int, stop: int, sizes: Array, source: Array, top: Array,
        weights: Array, factors: Array, side: Array, scratch: Array,
    ) -> None:  # fmt: skip
        height, width, _, _, kernel_h, _, reach_h, kernel_w, _, reach_w = read_record(sizes, Pool)
        lrn = factors[0], factors[1], factors[2]
        area, safe, blanks = height * width, safe_bases(lrn[2]), simd.spread(blank, WIDE)
        reach_h, reach_w = min(reach_h, height - 1), min(reach_w, width - 1)
        band = (_BAND_VALUES // width + 1) * width
        planes = source, area, width, reach_h, _remainders(scratch, area), blank
        first_columns = _remainders(scratch, width)
        place_step, column_step = WIDE % area, WIDE % width
        for start in range(first * width, stop * width, band):
            length = min(band, stop * width - start)
            # LRN's arithmetic hides the loads for later columns, so most of those are joined alongside it.
            lead = min((reach_w // WIDE + _LEAD) * WIDE, length) if mode == LRN_WITHIN else length
            place, own_column = start % area, 0
            for x in range(0, lead, WIDE):
                simd.store(scratch, x, _join_rows(planes, start + x, place, length - x, mode))
                place += place_step if place + place_step < area else place_step - area
            for x in range(0, length, WIDE):
                if mode == LRN_WITHIN and x + lead < length:
                    later = x + lead
                    simd.store(scratch, later, _join_rows(planes, start + later, place, length - later, mode))
                    place += place_step if place + place_step < area else place_step - area
                simd.prefetch(top, start + x + _AHEAD, WIDE)
                so_far = simd.load(scratch, x, WIDE)
                if reach_w <= own_column <= width - reach_w - WIDE:
                    for column in range(1, reach_w + 1):
                        left = simd.load(scratch, x - column, WIDE)
                        so_far = _with_pair(so_far, left, simd.load(scratch, x + column, WIDE), mode)
                else:
                    before = _wrapped(first_columns + own_column, width)
                    after = width - 1 - before
                    for column in range(1, reach_w + 1):
                        left = simd.load_where(scratch, x - column, before, column, blank)
                        right = simd.load_where(scratch, x + column, after, column, blank)
                        so_far = _with_pair(so_far, left, right, mode)
                if mode == AVERAGE:
                    so_far = so_far / (kernel_h * kernel_w)
                if mode == LRN_WITHIN:
                    if x + WIDE <= length:
                        own = simd.load(source, start + x, WIDE)
                    else:  # what lies past the end must not send the whole vector the slow way
                        own = simd.load_first(source, start + x, length - x, blanks)
                        so_far = simd.first(so_far, length - x, 0)
                    so_far = own * damping(so_far, lrn, safe)
                simd.store_first(top, start + x, length - x, so_far)
                own_column += column_step if own_column + column_step < width else column_step - width

    return Kernel(kernel, f"same_size_{mode}")


@helper
def line_length(sizes: Pool) -> int:
    """A row with its padding and overhang, in whole registers."""
    return (
        -(-max(sizes.pad_w + sizes.width, (sizes.columns - 1) * sizes.stride_w + sizes.kernel_w) // LANES)
        * LANES
    )


@helper
def _band_room(length: int) -> int:
    return (_BAND_VALUES // length + 2) * length + 3 * WIDE


def window_scratch(sizes: Pool) -> int:
    return int(2 * _band_room(line_length(sizes)) + CACHE_LINE)


def divisors(sizes: Pool) -> Array:
    """The lengths of the windows with their padding: for each row, and then for each column."""
    tall = _lengths(sizes.rows, sizes.kernel_h, sizes.stride_h, sizes.pad_h, sizes.height)
    wide = _lengths(sizes.columns, sizes.kernel_w, sizes.stride_w, sizes.pad_w, sizes.width)
    return np.concatenate([tall, wide, np.ones(LANES, float32)])


def _lengths(count: int, kernel: int, stride: int, pad: int, size: int) -> Array:
    lengths = np.full(count, kernel, float32)
    for index in reversed(range(count)):  # only the last windows can be cut short
        lengths[index] = length = window_span(index, kernel, stride, pad, size)[2]
        if length == kernel:
            break
    return lengths


@helper
def _spaced(source: Array, at: int, way: int, stride: int, count: int) -> Any:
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
def _keep_cells(kept: tuple[Any, ...], way: int, mode: int) -> None:
    """Store a cell for each stride of a band's lines. `way` is as for `_spaced`."""
    pool, scratch, at, top, first, count, stop, factors = kept
    rows, columns, stride = pool.rows, pool.columns, way or pool.stride_w
    length, row = line_length(pool), first % rows if mode == AVERAGE else 0
    for out in range(first * columns, (first + count) * columns, columns):
        for x in range(0, columns, LANES):
            values = _spaced(scratch, at + x * stride, way, stride, columns - x)
            if mode == AVERAGE:
                values = values / (simd.load(factors, rows + x, LANES) * factors[row])
            # What spills into the next row is replaced when that is stored.
            simd.store_first(top, out + x, stop * columns - out - x, values)
        at, row = at + length, row + 1 if row + 1 < rows else 0


def _window_kernel(mode: int) -> Kernel:
    """For any window: join rows into padded lines, slide along those, and keep a cell each stride.

    An average takes its `divisors` as `factors`.
    """
    blank = -FLT_MAX if mode == MAX else 0.0

    def kernel(
        first: int, stop: int, sizes: Array, source: Array, top: Array,
        weights: Array, factors: Array, side: Array, scratch: Array,
    ) -> None:  # fmt: skip
        pool = read_record(sizes, Pool)
        height, width, rows, _, kernel_h, stride_h, pad_h, kernel_w, stride_w, pad_w = pool
        length, blanks, few_blanks = line_length(pool), simd.spread(blank, WIDE), simd.spread(blank, LANES)
        band, slid = _BAND_VALUES // length + 1, _band_room(length)
        lines = -pad_w % LANES  # so that the rows start a register, which halves a store's cost
        fill(scratch, 0, slid, blank)
        plane, row = first // rows, first % rows
        end = -(-stop // rows) * height * width
        for band_start in range(first, stop, band):
            band_rows = min(band, stop - band_start)
            for line in range(band_rows):
                first_y, stop_y, _ = window_span(row, kernel_h, stride_h, pad_h, height)
                at, to = (plane * height + first_y) * width, lines + line * length + pad_w
                # Wide vectors may be read wherever the source goes on after the window.
                if width > _NARROW and at + (stop_y - first_y) * width + WIDE <= end:
                    for x in range(0, width, WIDE):
                        simd.prefetch(source, at + x + _AHEAD, WIDE)
                        simd.prefetch(source, at + x + _AHEAD + width, WIDE)
                        so_far = blanks
                        for y in range(stop_y - first_y):
                            so_far = _joined(so_far, simd.load(source, at + y * width + x, WIDE), mode)
                        simd.store(scratch, to + x, so_far)
                    simd.store(scratch, to + width, blanks)
                else:
                    for x in range(0, width, LANES):
                        part = few_blanks
                        for y in range(stop_y - first_y):
                            values = simd.load_first(source, at + y * width + x, width - x, few_blanks)
                            part = _joined(part, values, mode)
                        simd.store(scratch, to + x, part)
                row += 1
                if row == rows:
                    plane, row = plane + 1, 0
            for x in range(0, band_rows * length, WIDE):
                so_far = simd.load(scratch, lines + x, WIDE)
                for step in range(1, kernel_w):
                    so_far = _joined(so_far, simd.load(scratch, lines + x + step, WIDE), mode)
                simd.store(scratch, slid + x, so_far)
            # With a loop for each stride, none has to prepare for the others at every row.
            kept = pool, scratch, slid, top, band_start, band_rows, stop, factors
            if stride_w == 1:
                _keep_cells(kept, 1, mode)
            elif stride_w == 2:
                _keep_cells(kept, 2, mode)
            elif stride_w == 3:
                _keep_cells(kept, 3, mode)
            elif stride_w == 4:
                _keep_cells(kept, 4, mode)
            else:
                _keep_cells(kept, 0, mode)

    return Kernel(kernel, f"window_{mode}")


def _halving_kernel(mode: int, lanes: int) -> Kernel:
    """For narrow windows that move by 2 along unpadded rows, which need no lines in between.

    It gives `lanes` cells at a time. An average takes its `divisors` as `factors`.
    """
    blank, pair_lanes = -FLT_MAX if mode == MAX else 0.0, 2 * lanes

    def kernel(
        first: int, stop: int, sizes: Array, source: Array, top: Array,
        weights: Array, factors: Array, side: Array, scratch: Array,
    ) -> None:  # fmt: skip
        height, width, rows, columns, kernel_h, stride_h, pad_h, kernel_w, _, _ = read_record(sizes, Pool)
        blanks = simd.spread(blank, pair_lanes)
        plane, row = first // rows, first % rows
        for out in range(first * columns, stop * columns, columns):
            first_y, stop_y, _ = window_span(row, kernel_h, stride_h, pad_h, height)
            start, end = (plane * height + first_y) * width, (plane * height + stop_y) * width
            for x in range(0, columns, lanes):
                simd.prefetch(source, end + 4 * x + _AHEAD, WIDE)
                pairs, shifted, at, left = blanks, blanks, start + 2 * x, width - 2 * x
                while at < end:
                    pairs = _joined(pairs, simd.load_first(source, at, left, blanks), mode)
                    if kernel_w == 3:
                        shifted = _joined(shifted, simd.load_first(source, at + 2, left - 2, blanks), mode)
                    at += width
                evens = simd.every_other(_joined(pairs, shifted, mode), 0, lanes)
                values = _joined(evens, simd.every_other(pairs, 1, lanes), mode)
                if mode == AVERAGE:
                    values = values / (simd.load(factors, rows + x, lanes) * factors[row])
                # What spills into the next row is replaced when that is stored.
                simd.store_first(top, out + x, stop * columns - out - x, values)
            row += 1
            if row == rows:
                plane, row = plane + 1, 0

    return Kernel(kernel, f"halving_{mode}_{lanes}")


HALVING_KERNELS = {
    (mode, n): _halving_kernel(mode, n) for mode in (MAX, AVERAGE) for n in (LANES, LANES // 2)
}
SAME_SIZE_KERNELS = {mode: _same_size_kernel(mode) for mode in (MAX, AVERAGE, LRN_WITHIN)}
WINDOW_KERNELS = {mode: _window_kernel(mode) for mode in (MAX, AVERAGE)}


@Kernel
def whole_plane_kernel(
    first: int, stop: int, sizes: Array, source: Array, top: Array,
    weights: Array, factors: Array, side: Array, scratch: Array,
) -> None:  # fmt: skip
    """Global pooling, for which a plane is one long row. Its sizes are the area and the mode."""
    area, mode = sizes[0], sizes[1]
    whole = area & -LANES
    for plane in range(first, stop):
        at = plane * area
        if mode == MAX:
            best = simd.spread(-FLT_MAX, WIDE)
            for x in range(0, area - WIDE + 1, WIDE):
                best = simd.greater(best, simd.load(source, at + x, WIDE))
            rest = simd.load_first(source, at + (area & -WIDE), area % WIDE, best)
            top[plane] = simd.greatest(simd.greater(best, rest))
        else:
            total = simd.load_first(source, at + whole, area - whole, 0)
            for x in range(0, whole, LANES):
                total = total + simd.load(source, at + x, LANES)
            top[plane] = simd.total(total) / float32(area)


@Kernel
def across_kernel(
    first: int, stop: int, sizes: Array, source: Array, top: Array,
    weights: Array, factors: Array, side: Array, scratch: Array,
) -> None:  # fmt: skip
    """Each window is summed afresh: a running sum would carry a NaN or a huge value into later channels."""
    channels, height, width, reach = read_record(sizes, Lrn)
    lrn = factors[0], factors[1], factors[2]
    area, safe, zeros = height * width, safe_bases(lrn[2]), simd.spread(0, WIDE)
    for tile in range(0, area, _TILE_VALUES):
        for plane in range(first, stop):
            channel = plane % channels
            first_c, stop_c, _ = window_span(channel, 2 * reach + 1, 1, reach, channels)
            for x in range(tile, min(tile + _TILE_VALUES, area), WIDE):
                at, count = plane * area + x, area - x
                simd.prefetch(source, at + (reach + 1) * area, WIDE)
                simd.prefetch(top, at + area, WIDE)
                squares = zeros
                for other in range(first_c - channel, stop_c - channel):
                    values = simd.load_first(source, at + other * area, count, zeros)
                    squares = squares + values * values
                own = simd.load_first(source, at, count, zeros)
                simd.store_first(top, at, count, own * damping(squares, lrn, safe))
