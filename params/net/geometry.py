"""Every formula about sliding windows. Checks, shapes, kernels and explanations all call these.

The window functions take and return plain integers and use nothing but `min` and `max`, so that
numba and `cupyx.jit` can compile them as they stand.
"""

from msgspec import Struct

from params.net.shapes import Dims, format_shape
from params.schema.declarations.kernel import ConvolutionParameter, KernelParameter, PoolingParameter, Setting


def window_start(index: int, stride: int, pad: int) -> int:
    """The first cell of output `index`; negative within the padding."""
    return index * stride - pad


def window_stop(start: int, kernel: int, size: int, pad: int) -> int:
    """One past a pooling window's last cell: padding belongs to it, overhang past that does not."""
    return min(start + kernel, size + pad)


class Axis(Struct, frozen=True):
    """How a window moves along one axis."""

    kernel: int
    stride: int = 1
    pad: int = 0
    dilation: int = 1

    @property
    def extent(self) -> int:
        return self.dilation * (self.kernel - 1) + 1

    def convolved(self, size: int) -> int:
        slack = size + 2 * self.pad - self.extent
        # C++ division truncates, so a kernel just above the input still gives one cell.
        return (slack // self.stride if slack >= 0 else -(-slack // self.stride)) + 1

    def deconvolved(self, size: int) -> int:
        return self.stride * (size - 1) + self.extent - 2 * self.pad

    def unpooled(self, size: int) -> int:
        """MyCaffe's size for an undone pooling, which leaves room for a last window that overhangs."""
        return max(self.deconvolved(size), size * self.stride - self.pad + 1, 1)


class PoolGeometry(Struct, frozen=True):
    rows: Axis
    columns: Axis
    rounds_up: bool = True
    at_least_one: bool = False  # MyCaffe raises an empty output to one cell

    def rounded(self, axis: Axis, size: int) -> int:
        """The output size before the rule that drops a window."""
        slack = size + 2 * axis.pad - axis.kernel
        cells = (-(-slack // axis.stride) if self.rounds_up else slack // axis.stride) + 1
        return max(cells, 1) if self.at_least_one else cells

    def pooled(self, axis: Axis, size: int) -> int:
        cells = self.rounded(axis, size)
        # Padding on either axis turns the rule on for both.
        padded = self.rows.pad or self.columns.pad
        return cells - 1 if padded and window_start(cells - 1, axis.stride, axis.pad) >= size else cells

    def output_size(self, height: int, width: int) -> tuple[int, int]:
        return self.pooled(self.rows, height), self.pooled(self.columns, width)


class Rounding(Struct, frozen=True, gc=False):
    """How a pooling layer rounds its output size, where rounding the other way would give another size."""

    rounds_up: bool
    sizes: Dims  # the output's height and width
    other_sizes: Dims  # what rounding the other way would give

    def describe(self) -> str:
        """Such as `rounds up to 3×3; rounding down gives 2×2`."""
        this_way, other_way = ("up", "down") if self.rounds_up else ("down", "up")
        return (
            f"rounds {this_way} to {format_shape(self.sizes)}; "
            f"rounding {other_way} gives {format_shape(self.other_sizes)}"
        )


def pool_geometry(
    pooling: PoolingParameter, height: int, width: int, at_least_one: bool = False
) -> PoolGeometry:
    if pooling.global_pooling:
        return PoolGeometry(Axis(height), Axis(width))

    def pair(setting: Setting, unset: int) -> tuple[int, int]:
        listed, rows, columns = pooling.forms(setting)
        if rows is not None and columns is not None:
            return rows, columns
        both = listed[0] if listed else unset
        return both, both

    rows, columns = map(Axis, pair("kernel", 0), pair("stride", 1), pair("pad", 0))
    return PoolGeometry(rows, columns, pooling.rounds_up, at_least_one)


def pyramid_geometry(level: int, height: int, width: int) -> PoolGeometry:
    """The pooling that gives SPP's 2^level bins a side."""
    bins = 1 << level

    def axis(size: int) -> Axis:
        kernel = -(-size // bins)
        return Axis(kernel, kernel, (kernel * bins - size + 1) // 2)

    return PoolGeometry(axis(height), axis(width))


def convolution_axes(convolution: ConvolutionParameter, spatial_axes: int) -> tuple[Axis, ...]:
    return tuple(
        map(
            Axis,
            _per_axis(convolution, "kernel", spatial_axes, 0),
            _per_axis(convolution, "stride", spatial_axes, 1),
            _per_axis(convolution, "pad", spatial_axes, 0),
            _for_each_axis(convolution.dilation, spatial_axes, 1),
        )
    )


def _per_axis(kernel: KernelParameter, setting: Setting, axes: int, unset: int) -> tuple[int, ...]:
    listed, rows, columns = kernel.forms(setting)
    if rows is not None or columns is not None:
        return rows or 0, columns or 0
    return _for_each_axis(listed, axes, unset)


def _for_each_axis(listed: tuple[int, ...], axes: int, unset: int) -> tuple[int, ...]:
    return listed if len(listed) > 1 else (listed or (unset,)) * axes
