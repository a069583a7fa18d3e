"""Layers that crop or resample a feature map."""

from collections.abc import Sequence

import numpy as np

from compute.arrays import HostArray
from compute.export.context import ExportContext, exporter, extra_tolerance
from compute.export.graph import Value, integers
from compute.export.layers.functions import with_axes
from params.net.rules.resizing import ROI_VALUES, crop_offsets
from params.schema.declarations.arrangement import CropParameter
from params.schema.declarations.fork_layers import ReorgParameter
from params.schema.declarations.resizing import InterpParameter, PSROIPoolingParameter, ROIPoolingParameter

_TOLERANCE_PER_CELL = 5e-6
_LEAST_REGION_SIDE = 0.1


def _resized(image: Value, rows: int, columns: int, **attributes: str) -> Value:
    graph, (batch, channels, _, _) = image.graph, image.shape
    sizes = graph.concat([image.size_along(0), integers([channels, rows, columns])], 0)
    unused = None if graph.opset >= 13 else graph.constant([], "unused")
    return graph.add(
        "Resize", [image, unused, unused, sizes], attributes, [(batch, channels, rows, columns)]
    )[0]


@exporter("Interp")
def interpolate(context: ExportContext) -> list[Value]:
    settings, image = context.settings(InterpParameter), with_axes(context.bottom, 4)
    image = image.sliced({axis: (-settings.pad_beg, image.shape[axis] + settings.pad_end) for axis in (2, 3)})
    rows, columns = context.top_shape()[2:]
    if (rows, columns) == image.shape[2:]:
        return [image]
    return [_resized(image, rows, columns, mode="linear", coordinate_transformation_mode="align_corners")]


@extra_tolerance("Interp")
def rounding_of_places(bottoms: Sequence[HostArray]) -> float:
    """A place between two cells is a float32, which is the coarser the further it is from the corner."""
    return _TOLERANCE_PER_CELL * max(bottoms[0].shape[2:], default=0)


def scattered(image: Value, mask: Value, shape: tuple[int, ...]) -> Value:
    """Put each value back where MAX pooling found it, in a top of this shape."""
    batch, channels, rows, columns = shape
    places = mask.reshape(batch, channels, -1).cast(np.int64)
    zeros = image.graph.filled(image, 0, [channels, rows * columns])
    return zeros.apply("ScatterElements", places, image.reshape(batch, channels, -1), axis=2)


@exporter("Upsample")
def upsample(context: ExportContext) -> list[Value]:
    image, graph = context.bottom, context.graph
    _, _, height, width = image.shape
    rows, columns = context.top_shape()[2:]
    if len(context.bottoms) > 1:  # SegNet's form
        return [scattered(image, context.bottoms[1], context.top_shape())]
    if rows % height or columns % width:  # Resize's floating point would pick other cells
        image = image.apply("Gather", np.arange(rows, dtype=np.int64) * height // rows, axis=2)
        return [image.apply("Gather", np.arange(columns, dtype=np.int64) * width // columns, axis=3)]
    region = None if graph.opset >= 13 else graph.constant([], "unused")
    scales = [1, 1, rows // height, columns // width]
    attributes = {"mode": "nearest", "nearest_mode": "floor", "coordinate_transformation_mode": "asymmetric"}
    return [image.apply("Resize", region, scales, **attributes)]


@exporter("Reorg")
def reorganize(context: ExportContext) -> list[Value]:
    """Darknet takes the bottom's sizes for those of the side with more channels, whichever way it goes."""
    settings = context.settings(ReorgParameter)
    (batch, channels, height, width), stride = (*context.bottom.shape, 1, 1, 1, 1)[:4], settings.stride
    groups, spare = divmod(channels, stride**2)
    if spare:
        context.refuse(f"its {channels} channels are not a multiple of the stride squared, {stride**2}")
    if settings.reverse:
        return [context.bottom.apply("DepthToSpace", blocksize=stride)]
    spread = context.bottom.reshape(batch, groups, height * stride, width * stride)
    return [spread.apply("SpaceToDepth", blocksize=stride)]


def _regions(context: ExportContext) -> Value:
    regions = context.bottoms[1]
    if not regions.ndim or regions.size != regions.shape[0] * ROI_VALUES:
        context.refuse("each region must be five values: a batch index and two corners")
    return regions.reshape(-1, ROI_VALUES)


@exporter("ROIPooling")
def roi_pooling(context: ExportContext) -> list[Value]:
    settings = context.settings(ROIPoolingParameter)
    bins, scale = [settings.pooled_h, settings.pooled_w], float(settings.spatial_scale)
    return [context.bottom.apply("MaxRoiPool", _regions(context), pooled_shape=bins, spatial_scale=scale)]


@exporter("PSROIPooling")
def position_sensitive_pooling(context: ExportContext) -> list[Value]:
    """ONNX has no such operator. A bin's mean is a product with weights for its rows and for its columns."""
    settings = context.settings(PSROIPoolingParameter)
    (batch, _, height, width), side = context.bottom.shape, settings.group_size
    images, corners = _regions(context).split([1, 4], 1)
    rounded = corners.apply("Sign") * (corners.apply("Abs") + 0.5).apply("Floor")
    left, top, right, bottom = rounded.split([1] * 4, 1)
    columns = _bin_weights(left, right, width, settings)
    rows = _bin_weights(top, bottom, height, settings)
    if batch > 1:  # the images are stacked, and a region has no weight in the rows of the others
        is_own = images.cast(np.int64).apply("Equal", integers(range(batch))).cast(np.float32)
        rows = rows.reshape(side, -1, 1, height) * is_own.reshape(-1, batch, 1)
    by_bin = context.bottom.reshape(batch, -1, side, side, height, width).transpose(2, 3, 0, 4, 1, 5)
    regions = images.shape[0]
    bands = rows.reshape(side, 1, regions, -1).apply("MatMul", by_bin.reshape(side, side, batch * height, -1))
    cells = bands.reshape(side, side, regions, -1, width) * columns.reshape(side, regions, 1, width)
    return [cells.reduce("ReduceSum", [4], keep=False).transpose(2, 3, 0, 1)]


def _bin_weights(first: Value, last: Value, size: int, settings: PSROIPoolingParameter) -> Value:
    """Along one axis, as bins × regions × cells: the share that each cell has in each bin's mean."""
    side, start = settings.group_size, first * settings.spatial_scale
    step = ((last + 1) * settings.spatial_scale - start).apply("Clip", _LEAST_REGION_SIDE) / side
    bins, cells = np.arange(side).reshape(-1, 1, 1), np.arange(size, dtype=np.float32)
    after_start = (step * bins + start).apply("Less", cells + 1)
    before_stop = (step * (bins + 1) + start).apply("Greater", cells)
    inside = after_start.apply("And", before_stop).cast(np.float32)
    return inside / inside.reduce("ReduceSum", [2]).apply("Clip", 1)


@exporter("Crop")
def crop(context: ExportContext) -> list[Value]:
    settings, shape = context.settings(CropParameter), context.top_shape()
    axes = range(len(shape))[settings.axis :]
    offsets = zip(axes, crop_offsets(settings, len(axes)), strict=True)
    return [context.bottom.sliced({axis: (offset, offset + shape[axis]) for axis, offset in offsets})]
