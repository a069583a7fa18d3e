"""Choosing the part of a tensor to show: a plane, a vector or one number."""

from enum import Enum
from functools import cached_property
from math import ceil, prod, sqrt

import numpy as np

from compute.arrays import Array, HostArray
from compute.device import Device
from compute.preview.cards import Extents, Tiles
from compute.preview.request import ViewOptions

_LONGEST_SIDE = 1024  # of a picture; a screen shows no more
_MOST_TILES = 4096


class TensorForm(Enum):
    NUMBER = 1
    VECTOR = 2
    PLANES = 3
    SEQUENCE = 4  # units against time


class TensorSlice:
    """A tensor as items, channels, slices, rows and columns, and the part of it that is selected."""

    def __init__(
        self, tensor: Array, device: Device, view_options: ViewOptions, time_axis: int | None = None
    ) -> None:
        self.tensor, self._device = tensor, device
        shape = tensor.shape
        if tensor.size == 1:
            self.form, self._view = TensorForm.NUMBER, tensor.reshape(1, 1, 1, 1, 1)
        elif time_axis is not None and len(shape) > 1 and prod(shape[3:]) == 1 and shape[time_axis] > 1:
            streams = tensor.reshape(*shape[:2], -1).transpose(1 - time_axis, 2, time_axis)
            self.form, self._view = TensorForm.SEQUENCE, streams[:, None, None]
        elif prod(shape[2:]) == 1 or (len(shape) == 3 and shape[1] == 1) or not tensor.size:
            items = shape[0] if prod(shape[1:]) > 1 and tensor.size else 1
            self.form, self._view = TensorForm.VECTOR, tensor.reshape(items, 1, 1, 1, tensor.size // items)
        else:
            channels = shape[1] if len(shape) > 3 else 1
            self.form, self._view = TensorForm.PLANES, tensor.reshape(shape[0], channels, -1, *shape[-2:])
        items, channels, slices, rows, columns = self._view.shape
        self.extents = Extents(
            items, channels, slices, "Stream" if self.form is TensorForm.SEQUENCE else "Item"
        )
        self.cells = rows, columns
        self.item, self.slice = min(view_options.item, items - 1), min(view_options.slice, slices - 1)
        self.channel = min(view_options.channel, channels - 1)
        self.tiled = view_options.all_channels and channels > 1
        self.in_colour = False

    @property
    def channel_name(self) -> str:
        return ("blue", "green", "red")[self.channel] if self.in_colour else f"channel {self.channel}"

    @property
    def is_map(self) -> bool:
        return self.form in (TensorForm.PLANES, TensorForm.SEQUENCE)

    def cell_at(self, fractions: tuple[float, float]) -> tuple[int, int]:
        row, column = (
            min(int(part * size), size - 1) for part, size in zip(fractions, self.cells, strict=True)
        )
        return row, column

    def value(self, cell: tuple[int, int]) -> float:
        return float(self._device.to_host(self._view[self.item, self.channel, self.slice, cell[0], cell[1]]))

    @cached_property
    def values(self) -> HostArray:
        """The vector on show, or its plane; if `tiled`, every channel's. Large planes are subsampled."""
        if not self.is_map:
            return self._device.to_host(self._view[self.item]).reshape(-1)
        first, count = (0, min(self.extents.channels, _MOST_TILES)) if self.tiled else (self.channel, 1)
        side = _LONGEST_SIDE // (2 * ceil(sqrt(count)) if self.tiled else 1)
        down, across = (ceil(size / side) for size in self.cells)
        return self._device.to_host(
            self._view[self.item, first : first + count, self.slice, ::down, ::across]
        )


def mosaic(planes: Array, gap: int) -> tuple[Array, Tiles]:
    """Planes side by side in a square, with `gap` between them."""
    count, height, width = planes.shape
    across = min(count, ceil(sqrt(count * (height + 1) / (width + 1))))
    down = ceil(count / across)
    cells = np.full((down * across, height + 1, width + 1), gap, planes.dtype)
    cells[:count, :height, :width] = planes
    whole = cells.reshape(down, across, height + 1, width + 1).swapaxes(1, 2).reshape(down * (height + 1), -1)
    return whole[:-1, :-1], Tiles(count, across, height + 1, width + 1)
