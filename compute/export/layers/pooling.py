"""Pooling and SPP.

ONNX's `ceil_mode` gives other sizes than Caffe's rounding, so the overhang of the last window is padding.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from compute.arrays import FLT_MAX
from compute.export.context import ExportContext, exporter
from compute.export.graph import Value, integers
from compute.export.layers.functions import where
from params.net.geometry import Axis, PoolGeometry, pool_geometry, pyramid_geometry, window_start
from params.schema.declarations.kernel import PoolingParameter, PoolMethod
from params.schema.declarations.resizing import SPPParameter


class _Side(NamedTuple):
    """The windows along one axis of the image."""

    axis: Axis
    size: int
    end_pad: int  # with which rounding down gives just the windows that hold a real cell
    empty: int  # how many more windows Caffe has, wholly outside the image
    empty_at_edge: bool  # the first of those starts just after the last cell


def _sides(image: Value, geometry: PoolGeometry) -> list[_Side]:
    sides = []
    for axis, size in zip((geometry.rows, geometry.columns), image.shape[2:], strict=True):
        windows = geometry.pooled(axis, size)
        inside = min(windows, (size + axis.pad - 1) // axis.stride + 1)
        end = max(window_start(inside - 1, axis.stride, axis.pad) + axis.kernel - size, 0)
        if end < axis.pad and axis.convolved(size) == inside:
            end = axis.pad  # the same windows, and the usual way to write them
        at_edge = window_start(inside, axis.stride, axis.pad) == size + axis.pad
        sides.append(_Side(axis, size, end, windows - inside, at_edge))
    return sides


def _window(sides: Sequence[_Side], pads: Sequence[int] = ()) -> dict[str, list[int]]:
    return {
        "kernel_shape": [side.axis.kernel for side in sides],
        "strides": [side.axis.stride for side in sides],
        "pads": list(pads) or [*(side.axis.pad for side in sides), *(side.end_pad for side in sides)],
    }


def _is_global(sides: Sequence[_Side]) -> bool:
    return all(side.axis.kernel == side.size and not (side.axis.pad or side.end_pad) for side in sides)


def _with_empty_windows(top: Value, sides: Sequence[_Side], fill: float) -> Value:
    return top.padded([0, 0], [side.empty for side in sides], fill)


def _maxima(image: Value, sides: Sequence[_Side]) -> Value:
    top = image.apply("GlobalMaxPool") if _is_global(sides) else image.apply("MaxPool", **_window(sides))
    return _with_empty_windows(top, sides, -FLT_MAX)


def _averages(image: Value, sides: Sequence[_Side]) -> Value:
    """Of the windows that hold a real cell. Caffe counts padding, but not what overhangs the padding."""
    if _is_global(sides):
        return image.apply("GlobalAveragePool")
    if all(side.end_pad <= side.axis.pad for side in sides):
        return image.apply("AveragePool", count_include_pad=1, **_window(sides))
    if not any(side.axis.pad for side in sides):
        return image.apply("AveragePool", count_include_pad=0, **_window(sides))
    # A Pad before the pooling would be plainer, but onnxruntime 1.20 merges the two and then miscounts.
    top = image.apply("AveragePool", count_include_pad=1, **_window(sides))
    rows, columns = map(_overhang_factors, sides, top.shape[2:])
    return top * np.outer(rows, columns).astype(np.float32)


def _overhang_factors(side: _Side, windows: int) -> list[float]:
    """For each window, its whole length over the part of it that Caffe counts."""
    kernel, pad = side.axis.kernel, side.axis.pad
    starts = (window_start(index, side.axis.stride, pad) for index in range(windows))
    return [kernel / min(kernel, side.size + pad - start) for start in starts]


def _pooled(context: ExportContext, method: PoolMethod, geometry: PoolGeometry) -> Value:
    image, sides = context.bottom, _sides(context.bottom, geometry)
    if method is PoolMethod.MAX:
        return _maxima(image, sides)
    top = _averages(image, sides)
    if method is PoolMethod.AVE:
        # Caffe divides an empty window's 0 by its area: 0 just at the edge, and negative further out.
        top = top.padded([0, 0], [0 if side.empty_at_edge else side.empty for side in sides])
        return top.padded([0, 0], [side.empty if side.empty_at_edge else 0 for side in sides], np.nan)
    if context.training:
        context.refuse_random()
    expected = where(top.apply("Greater", 0), _averages(image * image, sides) / top, 0)
    return _with_empty_windows(expected, sides, 0)


@exporter("Pooling")
def pooling(context: ExportContext) -> list[Value]:
    settings, image = context.settings(PoolingParameter), context.bottom
    _, _, height, width = image.shape
    geometry = pool_geometry(settings, height, width, context.mycaffe)
    if len(context.layer.tops) == 1:
        return [_pooled(context, settings.pool, geometry)]
    sides = _sides(image, geometry)
    top, places = context.graph.add("MaxPool", [image], _window(sides), 2)
    # ONNX counts places through the whole tensor, and Caffe within one channel.
    mask = places.apply("Mod", integers([height * width])).cast(np.float32)
    return [_with_empty_windows(top, sides, -FLT_MAX), _with_empty_windows(mask, sides, -1)]


@exporter("SPP")
def spatial_pyramid(context: ExportContext) -> list[Value]:
    settings = context.settings(SPPParameter)
    batch, _, height, width = context.bottom.shape
    geometries = (pyramid_geometry(level, height, width) for level in range(settings.pyramid_height))
    levels = [_pooled(context, settings.pool, geometry).reshape(batch, -1) for geometry in geometries]
    return [context.graph.concat(levels, 1)]
