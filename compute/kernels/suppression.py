"""The CPU's kernel for non-maximum suppression. It must keep what `compute.layers.detection` does."""

from typing import Any, NamedTuple

import numpy as np

from compute.arrays import Array
from compute.kernels import simd
from compute.kernels.compiling import Kernel, helper, read_record
from compute.kernels.simd import LANES

CORNERS = 4


class Boxes(NamedTuple):
    """The sizes for one class."""

    candidates: int
    limit: int  # on how many are kept


@helper
def _shared_side(low: float, high: float, kept: Array, at: int, pitch: int, count: int) -> Any:
    """How far a box overlaps a register of kept boxes along one axis. It is 0 or less beyond `count`."""
    zeros = simd.spread(0, LANES)
    lows, highs = simd.load_first(kept, at, count, zeros), simd.load_first(kept, at + 2 * pitch, count, zeros)
    return simd.lesser(high, highs) - simd.greater(low, lows)


@Kernel
def suppression_kernel(
    first: int, stop: int, sizes: Array, source: Array, top: Array,
    weights: Array, factors: Array, side: Array, scratch: Array,
) -> None:  # fmt: skip
    """An item of work is a class. The top comes with 1 for each candidate, and keeps it for each survivor.

    The factors are the threshold and eta, and then the value that the threshold must exceed to be lowered.
    """
    candidates, limit = read_record(sizes, Boxes)
    for item in range(first, stop):
        # The scratch has a row for each corner of the kept boxes, and one for their areas.
        threshold, kept, covering = factors[0], 0, 0
        for box in range(item * candidates, (item + 1) * candidates):
            if kept == limit or not top[box]:
                top[box] = 0
                continue
            at = CORNERS * box
            left, upper, right, lower = source[at], source[at + 1], source[at + 2], source[at + 3]
            area, largest = (right - left) * (lower - upper), simd.spread(0, LANES)
            for start in range(0, covering, LANES):
                width = _shared_side(left, right, scratch, start, limit, covering - start)
                height = _shared_side(upper, lower, scratch, start + limit, limit, covering - start)
                areas, shared = simd.load(scratch, CORNERS * limit + start, LANES), width * height
                overlap = simd.lesser(np.inf, shared / (areas + area - shared))  # NaN counts as too much
                overlap = simd.where_below(0, width, simd.where_below(0, height, overlap, 0), 0)
                largest = simd.greater(largest, overlap)
            if kept and not simd.greatest(largest) <= threshold:
                top[box] = 0
                continue
            kept += 1
            if threshold > factors[2]:
                threshold *= factors[1]
            if right > left and lower > upper:
                for corner in range(CORNERS):
                    scratch[corner * limit + covering] = source[at + corner]
                scratch[CORNERS * limit + covering] = area
                covering += 1
