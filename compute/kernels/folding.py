"""The CPU's kernel that adds unrolled windows back into planes, as Caffe's col2im does in a deconvolution."""

from typing import NamedTuple

from compute.arrays import Array
from compute.kernels import simd
from compute.kernels.compiling import Kernel, read_record
from compute.kernels.grids import fill
from compute.kernels.simd import LANES


class Fold(NamedTuple):
    channels: int
    height: int  # of the top
    width: int
    rows: int  # of windows
    columns: int
    kernel_h: int
    stride_h: int
    pad_h: int
    dilation_h: int
    kernel_w: int
    stride_w: int
    pad_w: int
    dilation_w: int
    line: int  # the cells in a row of the top with its padding, and a register more


@Kernel
def fold_kernel(
    first: int, stop: int, sizes: Array, source: Array, top: Array,
    weights: Array, factors: Array, side: Array, scratch: Array,
) -> None:  # fmt: skip
    """An item is a row of the top. `factors` holds a bias for each channel."""
    fold = read_record(sizes, Fold)
    area = fold.rows * fold.columns
    plane, y = first // fold.height, first % fold.height
    for out in range(first * fold.width, stop * fold.width, fold.width):
        fill(scratch, 0, fold.line, factors[plane % fold.channels])
        for tap_y in range(fold.kernel_h):
            offset = y + fold.pad_h - tap_y * fold.dilation_h
            if 0 <= offset < fold.rows * fold.stride_h and offset % fold.stride_h == 0:
                at = (plane * fold.kernel_h + tap_y) * fold.kernel_w * area
                at += offset // fold.stride_h * fold.columns
                for tap_x in range(fold.kernel_w):
                    for x in range(fold.columns):
                        scratch[tap_x * fold.dilation_w + x * fold.stride_w] += source[at + tap_x * area + x]
        for x in range(0, fold.width, LANES):
            # What spills into the next row is replaced when that is stored.
            simd.store_first(
                top, out + x, stop * fold.width - out - x, simd.load(scratch, fold.pad_w + x, LANES)
            )
        y += 1
        if y == fold.height:
            plane, y = plane + 1, 0
