"""Pooling and LRN on whole tensors, in terms of their cells, and the steps that a CPU can speed up."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import lru_cache, partial
from typing import Any, NamedTuple

from numpy import float32

from compute.arrays import Array, HostArray, Mask
from compute.errors import ComputeError
from compute.kernels import cells
from compute.kernels.cells import LrnFactors, LrnSizes, PoolSizes
from compute.kernels.matmul import matmul
from params.net.geometry import Axis, PoolGeometry

Cell = Callable[..., None]
FEW_ROWS = 24  # a dense layer of no more is bound by reading its weights; BLAS does larger ones faster
_LONGEST_WINDOW = 2**15  # its area must fit in the 32 bits that a GPU thread counts in
_LONGEST_STEP = 2**29
_CELL_STEPS = 16  # to find a window and store its result


class Windows(NamedTuple):
    """The sizes of a convolution in two dimensions."""

    shape: tuple[int, ...]  # images × channels × height × width
    y: Axis
    x: Axis
    outputs: int
    groups: int
    rows: int
    columns: int


class Convolver(ABC):
    """One way to do a convolution and its epilogue in a single pass."""

    # What it needs done to the weights. Such a way is approximate, and pays only if they are used again.
    transform: Callable[[HostArray], HostArray] | None = None
    room = 0  # the values that it needs apart from its top

    @abstractmethod
    def __call__(self, images: Array, top: Array, filters: Array, epilogue: Array, addend: Array) -> bool:
        """Fill the top, and say whether it is right. A way that has a `transform` fails on NaN and infinity.

        `epilogue` is a table. `addend` may be any array if the way was not made to add one.
        """


class Deconvolver(ABC):
    room = 0  # the values that it needs apart from its top

    @abstractmethod
    def __call__(self, images: Array, weights: Array, biases: Array) -> Array: ...


class Recording(AbstractContextManager[None]):
    """The kernels that are launched within this context, which can then run again on the same arrays."""

    size = 0  # the bytes that it keeps alive, once it is finished

    @abstractmethod
    def has_just_filled(self, tensor: Array) -> bool:
        """Whether the last kernel wrote this tensor."""

    @abstractmethod
    def finish(self) -> bool:
        """Whether it can be replayed: no kernel has failed, and all together are one piece of work."""

    @abstractmethod
    def replay(self) -> bool:
        """Whether the results are right, as for a `Convolver`."""


class Kernels(ABC):
    """Tensors are contiguous float32; pooling and LRN need four axes. A subclass says how cells are run."""

    recorder: Callable[[], Recording] | None = None  # if the device can record its launches

    def __init__(self, xp: Any) -> None:
        self.xp = xp
        self.cached_values = sys.maxsize  # how much to work on at once, where a cache rewards small pieces

    @abstractmethod
    def run_pool(self, cell: Cell, source: Array, top: Array, side: Array, sizes: PoolSizes) -> None:
        """Fill the flat `top`. `side` is the mask or the draws, and otherwise `top` again."""

    @abstractmethod
    def run_lrn(self, cell: Cell, source: Array, top: Array, sizes: LrnSizes, factors: LrnFactors) -> None:
        """Fill the flat `top`."""

    def pooler(self, cell: Cell, shape: tuple[int, ...], geometry: PoolGeometry) -> Callable[[Array], Array]:
        """A function that pools tensors of this shape, by a cell that has no `side`."""
        return partial(self._pool, cell, geometry=geometry)

    def max_pool(self, tensor: Array, geometry: PoolGeometry) -> Array:
        return self._pool(cells.max_cell, tensor, geometry)

    def masked_max_pool(self, tensor: Array, geometry: PoolGeometry) -> tuple[Array, Array]:
        mask = self.xp.empty(pooled_shape(tensor.shape, geometry), float32)
        return self._pool(cells.masked_max_cell, tensor, geometry, mask), mask

    def average_pool(self, tensor: Array, geometry: PoolGeometry) -> Array:
        return self._pool(cells.average_cell, tensor, geometry)

    def stochastic_pool(self, tensor: Array, geometry: PoolGeometry, draws: Array | None = None) -> Array:
        """In training, `draws` holds a number from 0 up to 1 for each output cell."""
        return self._pool(cells.weighted_cell if draws is None else cells.drawn_cell, tensor, geometry, draws)

    def lrn_across(self, tensor: Array, size: int, alpha: float, beta: float, k: float) -> Array:
        reach = min(size // 2, tensor.shape[1])
        return self._lrn(cells.across_cell, tensor, reach, (float32(k), float32(alpha / size), float32(beta)))

    def lrn_within(self, tensor: Array, size: int, alpha: float, beta: float) -> Array:
        reach = min(size // 2, max(tensor.shape[2:]))
        return self._lrn(
            cells.within_cell, tensor, reach, (float32(1), float32(alpha / size**2), float32(beta))
        )

    def convolvers(self, windows: Windows, adds: bool, approximate: bool) -> Sequence[Convolver]:
        """The device's own ways to do a convolution, the fastest first. The last has no `transform`."""
        return ()

    def finisher(self, shape: tuple[int, ...], adds: bool) -> Convolver | None:
        """The device's own way to apply only an epilogue to a tensor of this shape. It reads no filters."""
        return None

    def softmaxer(self, shape: tuple[int, ...]) -> Callable[[Array], Array] | None:
        """The device's own softmax along axis 1, for tensors that can be reshaped to these three axes."""
        return None

    def deconvolver(self, windows: Windows) -> Deconvolver | None:
        """The device's own way to do the deconvolution that spreads its source over these windows."""
        return None

    def survivors(
        self, corners: HostArray, candidates: Mask, factors: Sequence[float], limit: int
    ) -> Mask | None:
        """The device's own non-maximum suppression, for arrays with a row for each class."""
        return None

    def dense(self, rows: Array, matrix: Array) -> Array:
        """`rows @ matrix.T`."""
        return matmul(self.xp, rows, matrix.T)

    def unrolled(self, images: Array, axes: Sequence[Axis], sizes: Sequence[int]) -> Array:
        """Windows as images × channels × kernel × `sizes`, 0 outside the image. Pads may be negative."""
        inside = images[..., *(slice(max(-a.pad, 0), None) for a in axes)]
        padded = self.xp.zeros(images.shape[:2] + spans(axes, sizes), float32)
        room = padded[..., *(slice(max(a.pad, 0), None) for a in axes)]
        shared = tuple(map(slice, map(min, inside.shape, room.shape)))
        room[shared] = inside[shared]
        steps = list(zip(axes, padded.strides[2:], strict=True))
        windows = self.xp.lib.stride_tricks.as_strided(
            padded,
            (*images.shape[:2], *(axis.kernel for axis in axes), *sizes),
            (*padded.strides[:2], *(a.dilation * s for a, s in steps), *(a.stride * s for a, s in steps)),
        )
        return self.xp.ascontiguousarray(windows)

    def rectified(self, tensor: Array) -> Array:
        return self.xp.maximum(tensor, 0)

    def _pool(self, cell: Cell, tensor: Array, geometry: PoolGeometry, side: Array | None = None) -> Array:
        shape, sizes = pool_layout(tensor.shape, geometry)
        top = self.xp.empty(shape, float32)
        flat = top.ravel()
        self.run_pool(cell, tensor.ravel(), flat, flat if side is None else side.ravel(), sizes)
        return top

    def _lrn(self, cell: Cell, tensor: Array, reach: int, factors: LrnFactors) -> Array:
        _, channels, height, width = tensor.shape
        top = self.xp.empty(tensor.shape, float32)
        self.run_lrn(cell, tensor.ravel(), top.ravel(), (channels, height, width, reach), factors)
        return top


@lru_cache(1024)
def pool_layout(given: tuple[int, ...], geometry: PoolGeometry) -> tuple[tuple[int, ...], PoolSizes]:
    rows, columns = geometry.rows, geometry.columns
    _, _, height, width = given
    if (
        rows.kernel > max(height, _LONGEST_WINDOW)
        or columns.kernel > max(width, _LONGEST_WINDOW)
        or max(rows.stride, columns.stride) > _LONGEST_STEP
    ):
        raise ComputeError("its kernel or stride is too large to compute with")
    shape = pooled_shape(given, geometry)
    return shape, (
        *(height, width, shape[2], shape[3]),
        *(rows.kernel, rows.stride, rows.pad),
        *(columns.kernel, columns.stride, columns.pad),
    )


def pool_cell_steps(sizes: PoolSizes) -> int:
    """The most work that one output cell takes, by its definition."""
    height, width, _, _, kernel_h, _, _, kernel_w, _, _ = sizes
    return _CELL_STEPS + 2 * min(kernel_h, height) * min(kernel_w, width)


def lrn_cell_steps(cell: Cell, sizes: LrnSizes) -> int:
    """The most work that one output cell takes, by its definition."""
    channels, height, width, reach = sizes
    side = 2 * reach + 1
    window = min(side, channels) if cell is cells.across_cell else min(side, height) * min(side, width)
    return _CELL_STEPS + 2 * window


def pooled_shape(shape: tuple[int, ...], geometry: PoolGeometry) -> tuple[int, ...]:
    return shape[:2] + geometry.output_size(shape[2], shape[3])


def spans(axes: Sequence[Axis], sizes: Sequence[int]) -> tuple[int, ...]:
    """How many cells that many windows cover along each axis, padding included."""
    return tuple([(size - 1) * axis.stride + axis.extent for axis, size in zip(axes, sizes, strict=True)])
