"""What one output cell of Pooling and LRN is. numba compiles these for the CPU and `cupyx.jit` for the GPU.

Arrays are flat, and `index` is the cell's place in `top`. Both compilers must accept the code, so it has
no tuples as arguments, annotated locals, chained comparisons or float `max`, and its literals are cast to
32 bits. A window's real cells are `rows` × `columns` from `start` on, in a plane that is `width` wide.
"""

from typing import Any

from numpy import float32, int32

from compute.arrays import FLT_MAX, Array
from params.net.geometry import window_start, window_stop

# What `pool_window` takes after the index.
PoolSizes = tuple[int, int, int, int, int, int, int, int, int, int]
# LRN's channels, height and width, and how far its window reaches to each side.
LrnSizes = tuple[int, int, int, int]
# LRN's k, its alpha divided by the window's size, and its beta.
LrnFactors = tuple[Any, Any, Any]


def window_span(index: int, kernel: int, stride: int, pad: int, size: int) -> tuple[int, int, int]:
    """Along one axis: a window's first real cell, one past its last, and its length with padding."""
    start = window_start(index, stride, pad)
    stop = window_stop(start, kernel, size, pad)
    return max(start, 0), min(stop, size), stop - start


def row_limit(rows: int) -> int:
    """How many rows a loop over a window covers. A GPU kernel for small windows puts a constant here."""
    return rows


def column_limit(columns: int) -> int:
    """Likewise for columns. With both constant, the loops unroll into code without branches."""
    return columns


def larger(best: Any, value: Any) -> Any:
    """NaN as the value never wins. A GPU has one instruction for this."""
    return value if value > best else best


# fmt: off
def window_at(
    plane: int, row: int, column: int, height: int, width: int,
    kernel_h: int, stride_h: int, pad_h: int, kernel_w: int, stride_w: int, pad_w: int,
) -> tuple[int, int, int, int, int, int]:
    """What a pooling cell takes after its arrays. `base` is where its plane starts; `area` divides AVE."""
    first_y, stop_y, tall = window_span(row, kernel_h, stride_h, pad_h, height)
    first_x, stop_x, wide = window_span(column, kernel_w, stride_w, pad_w, width)
    base = plane * height * width
    return base, base + first_y * width + first_x, width, stop_y - first_y, stop_x - first_x, tall * wide


def pool_window(
    index: int, height: int, width: int, top_height: int, top_width: int,
    kernel_h: int, stride_h: int, pad_h: int, kernel_w: int, stride_w: int, pad_w: int,
) -> tuple[int, int, int, int, int, int]:
    """`window_at` for the cell with this index."""
    line = index // top_width
    plane = line // top_height
    return window_at(
        plane, line - plane * top_height, index - line * top_width,
        height, width, kernel_h, stride_h, pad_h, kernel_w, stride_w, pad_w,
    )


def largest(source: Array, start: int, width: int, rows: int, columns: int) -> tuple[Any, Any]:
    """The window's first maximum and its place, or −1. NaN never wins."""
    best = float32(-FLT_MAX)
    place = int32(-1)
    for y in range(row_limit(rows)):
        for x in range(column_limit(columns)):
            if y < rows and x < columns:
                value = source[start + y * width + x]
                if value > best:
                    place = int32(start + y * width + x)
                best = larger(best, value)
    return best, place


def sums(source: Array, start: int, width: int, rows: int, columns: int) -> tuple[Any, Any]:
    """The window's sum and its sum of squares."""
    total = float32(0)
    squares = float32(0)
    for y in range(row_limit(rows)):
        for x in range(column_limit(columns)):
            if y < rows and x < columns:
                value = source[start + y * width + x]
                total += value
                squares += value * value
    return total, squares


def max_cell(
    index: int, source: Array, top: Array, unused: Array,
    base: int, start: int, width: int, rows: int, columns: int, area: int,
) -> None:
    best, _ = largest(source, start, width, rows, columns)
    top[index] = best


def masked_max_cell(
    index: int, source: Array, top: Array, mask: Array,
    base: int, start: int, width: int, rows: int, columns: int, area: int,
) -> None:
    best, place = largest(source, start, width, rows, columns)
    top[index] = best
    mask[index] = float32(place - base) if place >= 0 else float32(-1)


def average_cell(
    index: int, source: Array, top: Array, unused: Array,
    base: int, start: int, width: int, rows: int, columns: int, area: int,
) -> None:
    total, _ = sums(source, start, width, rows, columns)
    top[index] = total / float32(area)  # NaN for a window that lies just outside, as in Caffe


def weighted_cell(
    index: int, source: Array, top: Array, unused: Array,
    base: int, start: int, width: int, rows: int, columns: int, area: int,
) -> None:
    """STOCHASTIC outside training: the value that a draw is expected to give."""
    total, squares = sums(source, start, width, rows, columns)
    top[index] = squares / total if total > float32(0) else float32(0)


def drawn_cell(
    index: int, source: Array, top: Array, draws: Array,
    base: int, start: int, width: int, rows: int, columns: int, area: int,
) -> None:
    """STOCHASTIC in training: the first value at which the running sum reaches the drawn share."""
    total, _ = sums(source, start, width, rows, columns)
    threshold = draws[index] * total
    running = float32(0)
    for y in range(rows):
        for x in range(columns):
            value = source[start + y * width + x]
            running += value
            if running >= threshold:
                top[index] = value
                return
    top[index] = float32(0)


def inverse_power(base: Any, beta: Any) -> Any:
    return base ** -beta


def damped(value: Any, squares: Any, k: Any, weight: Any, beta: Any) -> Any:
    return value * inverse_power(k + weight * squares, beta)


def lrn_cell(
    index: int, source: Array, top: Array,
    start: int, width: int, rows: int, columns: int, k: float, weight: float, beta: float,
) -> None:
    _total, squares = sums(source, start, width, rows, columns)
    top[index] = damped(source[index], squares, k, weight, beta)


def across_cell(
    index: int, source: Array, top: Array,
    channels: int, height: int, width: int, reach: int, k: float, weight: float, beta: float,
) -> None:
    area = height * width
    channel = index // area % channels
    first, stop, _length = window_span(channel, 2 * reach + 1, 1, reach, channels)
    # The window is one column of a matrix whose rows are the planes.
    lrn_cell(index, source, top, index + (first - channel) * area, area, stop - first, 1, k, weight, beta)


def within_cell(
    index: int, source: Array, top: Array,
    channels: int, height: int, width: int, reach: int, k: float, weight: float, beta: float,
) -> None:
    side = 2 * reach + 1
    _base, start, _width, rows, columns, _area = pool_window(
        index, height, width, height, width, side, 1, reach, side, 1, reach
    )
    lrn_cell(index, source, top, start, width, rows, columns, k, weight, beta)
# fmt: on


HELPERS = (
    *(window_start, window_stop, window_span, window_at, pool_window, row_limit, column_limit),
    *(larger, largest, sums, inverse_power, damped, lrn_cell),
)
POOL_CELLS = (max_cell, masked_max_cell, average_cell, weighted_cell, drawn_cell)
LRN_CELLS = (across_cell, within_cell)
