"""Kernels on whole rows, which the CPU does far faster than a cell at a time.

They must give what `cells` and `Kernels` define. Each factory returns a function for numba, which works on
the planes from `first` up to `stop`, or on those rows of the top where a plane could take too long. It closes
over `version`, so numba's cache notices an edited helper.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy import float32

from compute.arrays import FLT_MAX, Array
from compute.kernels import simd
from compute.kernels.cells import LrnFactors, LrnSizes, PoolSizes, pool_window, window_span
from compute.kernels.simd import RUN, WIDTH

MAX, AVERAGE, LRN_WITHIN = range(3)
LARGEST_SAME_SIZE_PLANE = 2**23  # that kernel counts cells in floats, up to twice a plane's
# Both are sized so that the values at work stay in the nearest caches.
_BAND_VALUES = 2048
_TILE_VALUES = 4096
_AHEAD = 1024  # how far before their use values are asked for
# Power series of ½·log₂((1 + t) / (1 − t)) / t in t², and of 2ˣ in x.
_LOG_1, _LOG_3, _LOG_5, _LOG_7 = (2 / np.log(2) / odd for odd in (1, 3, 5, 7))
_EXP_1, _EXP_2, _EXP_3, _EXP_4, _EXP_5, _EXP_6 = np.cumprod(np.log(2) / np.arange(1, 7))


def safe_bases(beta: float) -> tuple[Any, Any]:
    """The range in which neither a base nor its power leaves the normal numbers."""
    exponent = 120 / max(abs(beta), 1.0)
    return float32(2.0**-exponent), float32(2.0**exponent)


def damping(squares: Any, factors: LrnFactors, safe: tuple[Any, Any]) -> Any:
    """LRN's (k + weight·squares)^−beta, by series: the library's power takes one value at a time."""
    k, weight, beta = factors
    base = squares * weight + k
    if not simd.all_between(base, safe[0], safe[1]):
        return base**-beta
    exponent = simd.nearest_exponent(base)
    mantissa = simd.times_power_of_two(base, 0 - exponent)
    t = (mantissa - 1) / (mantissa + 1)
    tt = t * t
    power = (exponent + t * (_LOG_1 + tt * (_LOG_3 + tt * (_LOG_5 + tt * _LOG_7)))) * -beta
    whole = simd.rounded(power)
    x = power - whole
    series = 1 + x * (_EXP_1 + x * (_EXP_2 + x * (_EXP_3 + x * (_EXP_4 + x * (_EXP_5 + x * _EXP_6)))))
    return simd.times_power_of_two(series, whole)


def joined(so_far: Any, values: Any, mode: int) -> Any:
    return simd.greater(so_far, values) if mode == MAX else so_far + values


def scratch(size: int, aligned: int) -> Array:
    """At least `size` values. The one at `aligned` starts a cache line, which halves a store's cost."""
    values = np.empty(size + RUN, float32)
    return values[-(np.intp(values.ctypes.data) // values.itemsize + aligned) % RUN :]


def remainders(period: int) -> Any:
    """Lanes that count from 0, and begin again at `period`."""
    values = np.empty(WIDTH, float32)
    for lane in range(WIDTH):
        values[lane] = lane % period
    return simd.load(values, 0)


def same_size_kernel(mode: int, version: str) -> Callable[..., None]:
    """For centred windows that move by 1. All planes are one long row, and masks stand for the padding.

    `first` and `stop` count rows.
    """
    blank = -FLT_MAX if mode == MAX else 0.0

    def kernel(
        first: int, stop: int, source: Array, top: Array, sizes: PoolSizes, factors: LrnFactors
    ) -> None:
        version  # noqa: B018
        height, width, _, _, kernel_h, _, reach_h, kernel_w, _, reach_w = sizes
        area, safe = height * width, safe_bases(factors[2])
        reach_h, reach_w = min(reach_h, height - 1), min(reach_w, width - 1)
        band = (_BAND_VALUES // width + 1) * width
        lines = scratch(band + WIDTH, 0)
        first_places, first_columns = remainders(area), remainders(width)
        place_step, column_step = WIDTH % area, WIDTH % width
        for start in range(first * width, stop * width, band):
            length = min(band, stop * width - start)
            places = simd.wrapped(first_places + start % area, area)
            for x in range(0, length, WIDTH):
                at = start + x
                simd.prefetch(source, at + reach_h * width + _AHEAD)
                # How many cells of its plane lie before and after each lane; none for a lane past the end.
                before = simd.first(places, length - x)
                after = simd.first(area - 1 - places, length - x)
                own = simd.load_first(source, at, length - x, blank)
                so_far = own * own if mode == LRN_WITHIN else joined(simd.spread(blank), own, mode)
                for row in range(1, reach_h + 1):
                    above = simd.load_where(source, at - row * width, before, row * width, blank)
                    below = simd.load_where(source, at + row * width, after, row * width, blank)
                    if mode == LRN_WITHIN:
                        above, below = above * above, below * below
                    so_far = joined(joined(so_far, above, mode), below, mode)
                simd.store(lines, x, so_far)
                places = simd.wrapped(places + place_step, area)
            before = first_columns
            for x in range(0, length, WIDTH):
                simd.prefetch(top, start + x + _AHEAD)
                after = width - 1 - before
                so_far = simd.load(lines, x)
                for column in range(1, reach_w + 1):
                    so_far = joined(so_far, simd.load_where(lines, x - column, before, column, blank), mode)
                    so_far = joined(so_far, simd.load_where(lines, x + column, after, column, blank), mode)
                if mode == AVERAGE:
                    so_far = so_far / (kernel_h * kernel_w)
                if mode == LRN_WITHIN:
                    # What lies past the end must not send the whole vector the slow way.
                    scales = damping(simd.first(so_far, length - x), factors, safe)
                    so_far = simd.load_first(source, start + x, length - x, 0) * scales
                simd.store_first(top, start + x, length - x, so_far)
                before = simd.wrapped(before + column_step, width)

    return kernel


def line_length(sizes: PoolSizes) -> int:
    """A row with its padding and overhang, in whole cache lines."""
    _, width, _, columns, _, _, _, kernel, stride, pad = sizes
    return -(-max(pad + width, (columns - 1) * stride + kernel) // RUN) * RUN


def window_kernel(mode: int, version: str) -> Callable[..., None]:
    """For any window: join rows into padded lines, slide along those, and keep a cell each stride.

    `first` and `stop` count the top's rows.
    """
    blank = -FLT_MAX if mode == MAX else 0.0

    def kernel(first: int, stop: int, source: Array, top: Array, sizes: PoolSizes) -> None:
        version  # noqa: B018
        height, width, rows, columns, kernel_h, stride_h, pad_h, kernel_w, stride_w, pad_w = sizes
        length = line_length(sizes)
        band = min(_BAND_VALUES // length + 1, rows)
        fresh_rows = min(stride_h, kernel_h)
        room = (band + 1) * length + 2 * WIDTH
        lines, slid = scratch(room + WIDTH, pad_w), scratch(room, 0)
        for x in range(0, room, WIDTH):
            simd.store(lines, x, simd.spread(blank))
        divisors = np.empty(rows * columns if mode == AVERAGE else 0, float32)
        if mode == AVERAGE:
            for row in range(first, min(stop, first + rows)):
                for index in range(row % rows * columns, (row % rows + 1) * columns):
                    divisors[index] = pool_window(index, *sizes)[-1]
        for plane in range(first // rows, -(-stop // rows)):
            stop_row = min(stop - plane * rows, rows)
            for band_start in range(max(first - plane * rows, 0), stop_row, band):
                band_rows = min(band, stop_row - band_start)
                for line in range(band_rows):
                    first_y, stop_y, _ = window_span(band_start + line, kernel_h, stride_h, pad_h, height)
                    for x in range(0, width, WIDTH):
                        so_far = simd.spread(blank)
                        at = (plane * height + first_y) * width + x
                        for _ in range(first_y, stop_y):
                            so_far = joined(so_far, simd.load_first(source, at, width - x, blank), mode)
                            at += width
                        for row in range(fresh_rows):
                            simd.prefetch(source, at + row * width + _AHEAD)
                        simd.store(lines, line * length + pad_w + x, so_far)
                for x in range(0, band_rows * length, WIDTH):
                    so_far = simd.load(lines, x)
                    for step in range(1, kernel_w):
                        so_far = joined(so_far, simd.load(lines, x + step), mode)
                    simd.store(slid, x, so_far)
                out = (plane * rows + band_start) * columns
                for line in range(band_rows):
                    keep_each(stride_w, columns, slid, line * length, top, out + line * columns)
                if mode == AVERAGE:
                    for x in range(0, band_rows * columns, WIDTH):
                        count = band_rows * columns - x
                        sums = simd.load_first(top, out + x, count, 0)
                        areas = simd.load_first(divisors, band_start * columns + x, count, 1)
                        simd.store_first(top, out + x, count, sums / areas)

    return kernel


def keep_each(stride: int, count: int, line: Array, start: int, top: Array, out: int) -> None:
    if stride <= 2:
        for x in range(0, count, RUN):
            simd.copy_run(top, out + x, line, start + x * stride, count - x, stride == 2)
    else:
        for x in range(count):  # unsigned, or numba would test each index for a negative one
            top[np.uintp(out + x)] = line[np.uintp(start + x * stride)]


def whole_plane_kernel(version: str) -> Callable[..., None]:
    """Global pooling, for which a plane is one long row."""

    def kernel(first: int, stop: int, source: Array, top: Array, area: int, mode: int) -> None:
        version  # noqa: B018
        for plane in range(first, stop):
            if mode == MAX:
                best = simd.spread(-FLT_MAX)
                for x in range(0, area, WIDTH):
                    best = simd.greater(best, simd.load_first(source, plane * area + x, area - x, -FLT_MAX))
                top[plane] = simd.greatest(best)
            else:
                total = simd.load_first(source, plane * area, area, 0)
                for x in range(WIDTH, area, WIDTH):
                    total = total + simd.load_first(source, plane * area + x, area - x, 0)
                top[np.uintp(plane)] = simd.total(total)
        if mode == AVERAGE:
            for plane in range(first, stop, WIDTH):
                simd.store_first(
                    top, plane, stop - plane, simd.load_first(top, plane, stop - plane, 0) / area
                )

    return kernel


def across_kernel(version: str) -> Callable[..., None]:
    """Each window is summed afresh: a running sum would carry a NaN or a huge value into later channels."""

    def kernel(
        first: int, stop: int, source: Array, top: Array, sizes: LrnSizes, factors: LrnFactors
    ) -> None:
        version  # noqa: B018
        channels, height, width, reach = sizes
        area, safe = height * width, safe_bases(factors[2])
        for tile in range(0, area, _TILE_VALUES):
            for plane in range(first, stop):
                channel = plane % channels
                first_c, stop_c, _ = window_span(channel, 2 * reach + 1, 1, reach, channels)
                for x in range(tile, min(tile + _TILE_VALUES, area), WIDTH):
                    at, count = plane * area + x, area - x
                    simd.prefetch(source, at + (reach + 1) * area)
                    simd.prefetch(top, at + area)
                    squares = simd.spread(0)
                    for other in range(first_c - channel, stop_c - channel):
                        values = simd.load_first(source, at + other * area, count, 0)
                        squares = squares + values * values
                    own = simd.load_first(source, at, count, 0)
                    simd.store_first(top, at, count, own * damping(squares, factors, safe))

    return kernel


def unroll_kernel(version: str) -> Callable[..., None]:
    """Each plane is padded in the nearest cache. `sizes` ends with the dilations and the padded sizes."""

    def kernel(first: int, stop: int, source: Array, top: Array, sizes: tuple[int, ...]) -> None:
        version  # noqa: B018
        height, width, rows, columns, kernel_h, stride_h, pad_h, kernel_w, stride_w, pad_w = sizes[:10]
        dilation_h, dilation_w, span_h, span_w = sizes[10:]
        padded = np.zeros(span_h * span_w + 2 * RUN, float32)  # `copy_run` reads past a row's end
        kept, out = min(width, span_w - pad_w), first * kernel_h * kernel_w * rows * columns
        for plane in range(first, stop):
            for y in range(max(-pad_h, 0), min(height, span_h - pad_h)):
                for x in range(0, kept, WIDTH):
                    at = (plane * height + y) * width + x
                    simd.prefetch(source, at + _AHEAD)
                    values = simd.load_first(source, at, kept - x, 0)
                    simd.store_first(padded, (y + pad_h) * span_w + pad_w + x, kept - x, values)
            for tap_y in range(kernel_h):
                for tap_x in range(kernel_w):
                    at = tap_y * dilation_h * span_w + tap_x * dilation_w
                    for _ in range(rows):
                        simd.prefetch(top, out + _AHEAD)
                        keep_each(stride_w, columns, padded, at, top, out)
                        at, out = at + stride_h * span_w, out + columns

    return kernel


def shift_kernel(version: str) -> Callable[..., None]:
    """Adds each plane's offset, and raises what is below `floor`. `top` may be `source`."""

    def kernel(
        first: int, stop: int, source: Array, top: Array, area: int, offsets: Array, floor: float
    ) -> None:
        version  # noqa: B018
        for plane in range(first, stop):
            offset, end = offsets[plane % offsets.size], (plane + 1) * area
            for at in range(plane * area, end, WIDTH):
                simd.prefetch(top, at + _AHEAD)
                count = min(end - at, WIDTH)
                values = simd.load_first(source, at, count, 0) + offset
                simd.store_first(top, at, count, simd.greater(values, floor))

    return kernel


HELPERS = (safe_bases, damping, joined, scratch, remainders, line_length, keep_each)
