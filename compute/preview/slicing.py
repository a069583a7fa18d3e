"""Choosing the part of a tensor to show: a plane, a vector or one number."""

from enum import Enum
from functools import cached_property
from math import ceil, prod, sqrt

import numpy as np
from msgspec.structs import replace

from compute.arrays import Array, HostArray
from compute.device import Device
from compute.inputs.colour_coding import ColourCoding
from compute.preview.cards import HUGE, Extents, Tiles
from compute.preview.channels import activations, most_varied_channel
from compute.preview.downloads import Download
from compute.preview.request import ViewOptions

_LONGEST_SIDE = 1024  # of a picture; a screen shows no more
_MOST_TILES = 4096
_MOSAIC_ASPECT = 1.8
_COLOURS = ("red", "green", "blue")


class TensorForm(Enum):
    NUMBER = 1
    VECTOR = 2
    PLANES = 3
    SEQUENCE = 4  # units against time


class TensorSlice:
    """A tensor as items, channels, slices, rows and columns, and the part of it that is selected."""

    def __init__(
        self,
        tensor: Array,
        device: Device,
        view_options: ViewOptions,
        time_axis: int | None = None,
        coding: ColourCoding | None = None,
    ) -> None:
        self.tensor, self._device = tensor, device
        self._ranked, self._coding = view_options.ranked, coding or ColourCoding(is_exact=False)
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
        is_image = self.form is TensorForm.PLANES and len(shape) == 4 and min(rows, columns) > 1
        self.extents = Extents(
            items, channels, slices, "Stream" if self.form is TensorForm.SEQUENCE else "Item"
        )
        if is_image and channels == 3:
            names = _COLOURS[::-1] if self._coding.bgr else _COLOURS
            self.extents = replace(self.extents, can_colour=True, channel_names=names)
        self.cells = rows, columns
        self.item, self.slice = min(view_options.item, items - 1), min(view_options.slice, slices - 1)
        self.channel = min(max(view_options.channel, 0), channels - 1)
        self.tiled = view_options.all_channels and channels > 1
        self.in_colour = self.extents.can_colour and view_options.colour and not self.tiled
        self.is_grey_image = is_image and channels == 1 and self._coding.is_exact
        self.linked = view_options.linked

    @property
    def channel_name(self) -> str:
        return self.extents.channel_names[self.channel] if self.in_colour else f"channel {self.channel}"

    @property
    def is_map(self) -> bool:
        return self.form in (TensorForm.PLANES, TensorForm.SEQUENCE)

    def cell_at(self, fractions: tuple[float, float]) -> tuple[int, int]:
        row, column = (
            min(max(int(part * size), 0), size - 1) for part, size in zip(fractions, self.cells, strict=True)
        )
        return row, column

    def value(self, cell: tuple[int, int]) -> float:
        plane = self.values[0] if self._shows_whole_plane else self._view[self.item, self.channel, self.slice]
        return float(self._device.to_host(plane[cell]))

    def plane_of(self, item: int, channel: int) -> Array:
        """A plane of a tensor with four axes: on the host if it is the one on show, or else on the device."""
        is_on_show = self.form is TensorForm.PLANES and (item, channel) == (self.item, self.channel)
        return self.values[0] if is_on_show and self._shows_whole_plane else self.tensor[item, channel]

    @property
    def _shows_whole_plane(self) -> bool:
        return self.is_map and not self.tiled and max(self.cells) <= _LONGEST_SIDE

    def initial_channel(self) -> int:
        """The channel to open on. In colour that is green, which is nearest to brightness."""
        if self.in_colour:
            return 1
        if self.extents.channels == 1:
            return 0
        return most_varied_channel(self._view[self.item, :, self.slice], self._device)

    @cached_property
    def activations(self) -> HostArray:
        return activations(self._view[self.item, :_MOST_TILES, self.slice], self._device)

    @cached_property
    def tile_order(self) -> tuple[int, ...]:
        if self._ranked:
            return tuple(np.argsort(-self.activations, kind="stable").tolist())
        return tuple(range(min(self.extents.channels, _MOST_TILES)))

    @cached_property
    def download(self) -> Download:
        """The part that leaves the device. Large planes are subsampled."""
        if not self.is_map:
            part = self._view[self.item].reshape(-1)
        elif self.tiled:
            count = min(self.extents.channels, _MOST_TILES)
            part = self._planes(0, count, _LONGEST_SIDE // ceil(sqrt(count)))
        elif self.in_colour:
            part = self._planes(0, 3, _LONGEST_SIDE)
        else:
            part = self._planes(self.channel, 1, _LONGEST_SIDE)
        return Download(self._device, part)

    @cached_property
    def values(self) -> HostArray:
        """The vector on show, or its plane; if `tiled`, every channel's."""
        (values,) = self.download.values
        if self.is_map and self.tiled:
            return values[list(self.tile_order)]
        return values[self.channel : self.channel + 1] if self.in_colour else values

    @property
    def colours(self) -> HostArray:
        """The values of an image that is `in_colour`, with red first."""
        (planes,) = self.download.values
        return planes[::-1] if self._coding.bgr else planes

    def rgb(self) -> HostArray:
        """Bytes by row, column and colour. Values that are no longer pixels are stretched to fit."""
        values, coding = np.where(abs(self.colours) < HUGE, self.colours, np.float32(0)), self._coding
        if coding.is_exact:
            mean = np.array(coding.mean[::-1] if coding.bgr else coding.mean, np.float32).reshape(-1, 1, 1)
            pixels = values / np.float32(coding.scale) + mean
        else:
            low, high = float(values.min()), float(values.max())
            pixels = (values - np.float64(low)) * (255 / (high - low or 1))
        return np.asarray(np.clip(pixels + 0.5, 0, 255).astype(np.uint8).transpose(1, 2, 0))

    def _planes(self, first: int, count: int, longest_side: int) -> Array:
        down, across = (ceil(size / longest_side) for size in self.cells)
        return self._view[self.item, first : first + count, self.slice, ::down, ::across]


def mosaic(planes: Array, gap: int, aspect: float = _MOSAIC_ASPECT) -> tuple[Array, Tiles]:
    """Planes side by side in a rectangle of about this aspect, with `gap` between them."""
    count, height, width = planes.shape
    across = min(count, ceil(sqrt(aspect * count * (height + 1) / (width + 1))))
    down = ceil(count / across)
    cells = np.full((down * across, height + 1, width + 1), gap, planes.dtype)
    cells[:count, :height, :width] = planes
    whole = cells.reshape(down, across, height + 1, width + 1).swapaxes(1, 2).reshape(down * (height + 1), -1)
    return whole[:-1, :-1], Tiles(count, across, height + 1, width + 1)
