"""The CPU's kernel for Softmax. It must give what `compute.layers.functions.softmax` does."""

from typing import Any, NamedTuple

import numpy as np

from compute.arrays import Array
from compute.kernels import simd
from compute.kernels.compiling import Kernel, helper, read_record
from compute.kernels.rows import small_power_of_two
from compute.kernels.simd import LANES

MOST_CLASSES = 2**15  # a longer sum needs NumPy's more careful order
_LOG2_E = 1 / np.log(2)
_LN2_HEAD = 355 / 512  # so short that its product with an exponent is exact
_LN2_TAIL = np.log(2) - _LN2_HEAD
_VANISHING = -110.0  # its exponential rounds to 0
_HEADROOM = 64  # keeps a power of two among the normal numbers
_WITHOUT_HEADROOM = 2.0**-_HEADROOM


class Scores(NamedTuple):
    """The last two axes of a tensor of items × classes × positions."""

    classes: int
    positions: int


@helper
def _exponential(values: Any) -> Any:
    """For values up to 0, and NaN."""
    whole = simd.rounded(simd.greater(_VANISHING, values) * _LOG2_E)
    rest = simd.greater(values, _VANISHING) - whole * _LN2_HEAD - whole * _LN2_TAIL
    scale = simd.times_power_of_two(1, whole + _HEADROOM)
    return small_power_of_two(rest * _LOG2_E) * scale * _WITHOUT_HEADROOM


@Kernel
def softmax_kernel(
    first: int, stop: int, sizes: Array, source: Array, top: Array,
    weights: Array, factors: Array, side: Array, scratch: Array,
) -> None:  # fmt: skip
    """An item of work is a register of positions. With only one position, the classes fill the registers."""
    classes, positions = read_record(sizes, Scores)
    parts, is_flat = -(-positions // LANES), positions == 1
    step = LANES if is_flat else positions
    for item in range(first, stop):
        image, position = item // parts, item % parts * LANES
        start, end = image * classes * positions + position, (image + 1) * classes * positions
        lanes = LANES if is_flat else min(positions - position, LANES)
        best = simd.spread(-np.inf, LANES)
        for at in range(start, end, step):
            best = simd.greater(best, simd.load_first(source, at, min(lanes, end - at), best))
        if is_flat:
            best = simd.spread(simd.greatest(best), LANES)
        total = simd.spread(0, LANES)
        for at in range(start, end, step):
            count = min(lanes, end - at)
            powers = simd.first(_exponential(simd.load_first(source, at, count, best) - best), count, 0)
            simd.store_first(top, at, count, powers)
            total = total + powers
        if is_flat:
            total = simd.spread(simd.total(total), LANES)
        for at in range(start, end, step):
            count = min(lanes, end - at)
            simd.store_first(top, at, count, simd.load_first(top, at, count, 0) / total)
