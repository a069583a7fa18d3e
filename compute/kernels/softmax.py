"""The CPU's kernel for Softmax. It must give what `compute.layers.functions.softmax` does."""

from typing import NamedTuple

import numpy as np

from compute.arrays import Array
from compute.kernels import simd
from compute.kernels.compiling import Kernel, read_record
from compute.kernels.powers import exponential
from compute.kernels.simd import LANES

MOST_CLASSES = 2**15  # a longer sum needs NumPy's more careful order


class Scores(NamedTuple):
    """The last two axes of a tensor of items × classes × positions."""

    classes: int
    positions: int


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
        total, held = simd.spread(0, LANES), 0
        for at in range(start, end, step):
            count = min(lanes, end - at)
            powers = simd.first(exponential(simd.load_first(source, at, count, best) - best), count, 0)
            simd.store(scratch, held, powers)
            total, held = total + powers, held + LANES
        if is_flat:
            total = simd.spread(simd.total(total), LANES)
        held = 0
        for at in range(start, end, step):
            # What spills into the next item is replaced when that is stored.
            room = stop * classes - at if is_flat else lanes
            simd.store_first(top, at, room, simd.load(scratch, held, LANES) / total)
            held += LANES
