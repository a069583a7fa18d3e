"""The preview of convolutions in 2D: a cell's window beside the filter, and the terms of its sum."""

from collections.abc import Sequence

import numpy as np

from compute.job import LayerResult
from compute.preview.cards import CellTable, Explanation, format_value
from compute.preview.explanations import (
    box_of,
    clipped,
    input_indices,
    size_remarks,
    window_tables,
)
from compute.preview.hooks import Cell, InputWindow, cell_explanation, input_window
from params.net.geometry import Axis, convolution_axes
from params.schema.declarations.kernel import ConvolutionParameter
from params.wording import counted


@input_window("Convolution", "ConvolutionDepthwise", "DepthwiseConvolution")
def convolution_window(result: LayerResult, cell: Cell) -> InputWindow | None:
    if (axes := _image_axes(result)) is None:
        return None
    rows, columns = map(input_indices, axes, (cell.row, cell.column))
    group = _input_channels(result, cell)
    return InputWindow(box_of(rows, columns), group[cell.channel % len(group)])


@cell_explanation("Convolution", "ConvolutionDepthwise", "DepthwiseConvolution")
def explain_convolution(result: LayerResult, cell: Cell) -> Explanation | None:
    if (axes := _image_axes(result)) is None:
        return None
    sizes = result.bottoms[0].shape[2:]
    group = _input_channels(result, cell)
    first, depth = group.start, len(group)
    rows, columns = map(input_indices, axes, (cell.row, cell.column))
    window = result.bottoms[0][cell.item, first : first + depth, *map(clipped, (rows, columns), sizes)]
    weights = (blob[cell.channel] for blob in result.weights)
    values, kernel, *biases = result.device.to_host_together([window, *weights])
    rows_inside, columns_inside = (
        [0 <= index < size for index in indices] for indices, size in zip((rows, columns), sizes, strict=True)
    )
    parts = (values * kernel[:, rows_inside][:, :, columns_inside]).sum((1, 2), dtype=np.float64)
    shown = cell.channel % depth
    terms = [f"{format_value(parts[shown])} (this window)"]
    if depth > 1:
        terms.append(f"{format_value(np.delete(parts, shown).sum())} ({counted(depth - 1, 'other channel')})")
    terms += (f"{format_value(bias)}\N{NO-BREAK SPACE}(bias)" for bias in biases)
    total = f"{' + '.join(terms).replace('+ −', '− ')} = {format_value(cell.value)}"
    if len(terms) == 1:
        total = f"sum of {counted(values.size, 'product')} = {format_value(cell.value)}"
    tables = window_tables(values[shown], rows, columns, axes, sizes)
    if tables:
        tables += (CellTable(tuple(map(tuple, kernel[shown].tolist()))),)
    formulas = (
        f"floor(({size} + 2·{axis.pad} − {axis.extent}) / {axis.stride}) + 1 = {axis.convolved(size)}"
        for axis, size in zip(axes, sizes, strict=True)
    )
    return Explanation(
        title=cell.title,
        detail=f"channel {first + shown} × filter",
        tables=tables,
        lines=(total,),
        remarks=size_remarks(*formulas),
    )


def _image_axes(result: LayerResult) -> Sequence[Axis] | None:
    """None unless the filter slides over height and width."""
    settings = result.layer.settings(ConvolutionParameter)
    return convolution_axes(settings, 2) if settings.axis % 4 == 1 else None


def _input_channels(result: LayerResult, cell: Cell) -> range:
    """The channels of the group that the cell's filter reads."""
    outputs, depth = result.weights[0].shape[:2]
    groups = result.bottoms[0].shape[1] // depth
    first = cell.channel // (outputs // groups) * depth
    return range(first, first + depth)
