"""Layers that crop or resample a feature map."""

from collections.abc import Iterator

import numpy as np

from compute.arrays import Array, HostArray
from compute.cancellation import map_in_pieces
from compute.forward_context import ForwardContext, forward
from params.net.layer import Format
from params.net.rules.resizing import ROI_VALUES, crop_offsets
from params.schema.declarations.arrangement import (
    CropParameter,
)
from params.schema.declarations.fork_layers import ReorgParameter
from params.schema.declarations.resizing import InterpParameter, PSROIPoolingParameter, ROIPoolingParameter


@forward("Interp")
def interpolate(context: ForwardContext) -> list[Array]:
    settings = context.settings(InterpParameter)
    image = context.bottom.reshape((*context.bottom.shape, 1, 1, 1, 1)[:4])
    _, _, height, width = image.shape
    first = -settings.pad_beg
    values = image[..., first : height + settings.pad_end, first : width + settings.pad_end]
    rows, columns = context.top_shape()[2:]
    context.require_room("its widened input", (*values.shape[:3], columns))

    def resized(planes: Array) -> Array:
        return _interpolate_last_axis(
            context, _interpolate_last_axis(context, planes, columns).swapaxes(1, 2), rows
        ).swapaxes(1, 2)

    planes = values.reshape(-1, *values.shape[2:])
    return [map_in_pieces(context.xp, resized, planes, 32 * max(rows, height) * max(columns, width))]


def _interpolate_last_axis(context: ForwardContext, values: Array, cells: int) -> Array:
    """Resize the last axis to `cells` by linear interpolation, keeping both ends aligned."""
    xp, last = context.xp, values.shape[-1] - 1
    places = xp.arange(cells, dtype=np.float32) * (last / max(cells - 1, 1))
    before = xp.minimum(places.astype(np.int64), last)
    fraction = places - before.astype(np.float32)
    return values[..., before] * (1 - fraction) + values[..., xp.minimum(before + 1, last)] * fraction


@forward("Upsample")
def upsample(context: ForwardContext) -> list[Array]:
    xp = context.xp
    batch, channels, height, width = context.bottom.shape
    rows, columns = context.top_shape()[2:]
    if len(context.bottoms) == 1:
        return [context.bottom[:, :, _nearest(context, height, rows)][..., _nearest(context, width, columns)]]
    # SegNet's form puts each value back where MAX pooling found it.
    places = context.indices(context.bottoms[1], rows * columns, "mask value").reshape(batch * channels, -1)
    top = xp.zeros((len(places), rows * columns), np.float32)
    top[xp.arange(len(places))[:, None], places] = context.bottom.reshape(places.shape)
    return [top]


def _nearest(context: ForwardContext, size: int, cells: int) -> Array:
    return context.xp.arange(cells) * size // cells


@forward("Reorg")
def reorganize(context: ForwardContext) -> list[Array]:
    """Darknet takes the bottom's sizes for those of the side with more channels, whichever way it goes."""
    settings = context.settings(ReorgParameter)
    batch, channels, height, width = (*context.bottom.shape, 1, 1, 1, 1)[:4]
    stride = settings.stride
    groups, spare = divmod(channels, stride**2)
    if spare:
        context.refuse(f"its {channels} channels are not a multiple of the stride squared, {stride**2}")
    if settings.reverse:
        packed = context.bottom.reshape(batch, stride, stride, groups, height, width)
        return [packed.transpose(0, 3, 4, 1, 5, 2)]
    spread = context.bottom.reshape(batch, groups, height, stride, width, stride)
    return [spread.transpose(0, 3, 5, 1, 2, 4)]


def _regions(context: ForwardContext) -> Iterator[tuple[Array, HostArray]]:
    """Yield each region's image, and its corners as [[x1, y1], [x2, y2]] on the host, to make slices of."""
    regions = context.bottoms[1]
    if not regions.ndim or regions.size != len(regions) * ROI_VALUES:
        context.refuse("each region must be five values: a batch index and two corners")
    regions = regions.reshape(-1, ROI_VALUES)
    context.indices(regions[:, 0], len(context.bottom), "region's batch index")
    for region in context.device.to_host(regions):
        context.check_cancelled()
        yield context.bottom[int(region[0])], region[1:].reshape(2, 2)


def _rounded(values: HostArray) -> HostArray:
    """Round as C does, with halves going away from zero."""
    return np.asarray(np.trunc(values + np.copysign(0.5, values)), np.float32)


def _bins(start: np.float32, length: np.float32, bins: int, size: int, origin: float = 0) -> list[slice]:
    edges = np.arange(bins + 1, dtype=np.float32) * (length / np.float32(bins)) + start
    firsts, stops = (
        np.nan_to_num(ends + origin).clip(0, size).astype(int)
        for ends in (np.floor(edges[:-1]), np.ceil(edges[1:]))
    )
    return list(map(slice, firsts.tolist(), stops.tolist()))


@forward("ROIPooling")
def roi_pooling(context: ForwardContext) -> list[Array]:
    settings, top = context.settings(ROIPoolingParameter), context.xp.zeros(context.top_shape(), np.float32)
    for pooled, (image, corners) in zip(top, _regions(context), strict=True):
        first, last = _rounded(corners * settings.spatial_scale)
        width, height = np.maximum(last - first + 1, 1)
        columns = _bins(np.float32(0), width, settings.pooled_w, image.shape[2], first[0])
        for y, rows in enumerate(_bins(np.float32(0), height, settings.pooled_h, image.shape[1], first[1])):
            context.check_cancelled()
            if rows.start < rows.stop:
                band = image[:, rows].max(1)
                for x, cells in enumerate(columns):
                    context.check_cancelled()
                    if cells.start < cells.stop:
                        pooled[:, y, x] = band[:, cells].max(1)
    return [top]


@forward("PSROIPooling")
def position_sensitive_pooling(context: ForwardContext) -> list[Array]:
    settings, top = context.settings(PSROIPoolingParameter), context.xp.zeros(context.top_shape(), np.float32)
    side = settings.group_size
    for pooled, (image, corners) in zip(top, _regions(context), strict=True):
        first, last = _rounded(corners)
        start = first * settings.spatial_scale
        width, height = np.maximum((last + 1) * settings.spatial_scale - start, 0.1)
        by_bin = image.reshape(-1, side, side, *image.shape[1:])
        columns = _bins(start[0], width, side, image.shape[2])
        for y, rows in enumerate(_bins(start[1], height, side, image.shape[1])):
            context.check_cancelled()
            for x, cells in enumerate(columns):
                context.check_cancelled()
                if rows.start < rows.stop and cells.start < cells.stop:
                    pooled[:, y, x] = by_bin[:, y, x, rows, cells].mean((1, 2))
    return [top]


@forward("Crop")
def crop(context: ForwardContext) -> list[Array]:
    if context.layer.format is Format.V1:
        context.refuse("FCN's old CROP has no offset in the file; upgrade the net to have it worked out")
    settings = context.settings(CropParameter)
    sizes = context.top_shape()[settings.axis :]
    kept = zip(crop_offsets(settings, len(sizes)), sizes, strict=True)
    return [context.bottom[..., *(slice(offset, offset + size) for offset, size in kept)]]
