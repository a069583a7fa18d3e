"""The preview of LRN: the values that are summed for a cell, and the formula with its real numbers."""

import numpy as np

from compute.job import LayerResult
from compute.preview.cards import Explanation, Scale, format_value
from compute.preview.explanations import (
    box_of,
    clipped,
    describe_range,
    describe_window,
    engine_remark,
    input_indices,
    window_tables,
    window_values,
)
from compute.preview.hooks import Cell, InputWindow, cell_explanation, input_window, shared_scale
from compute.preview.statistics import union_of
from params.net.geometry import Axis
from params.schema.declarations.lrn import LRNParameter, NormRegion


@shared_scale("LRN")
def lrn_scale(both: Scale) -> Scale:
    """It includes zero, towards which LRN shrinks every value."""
    return union_of((both, Scale(0, 0)))


@input_window("LRN")
def lrn_window(result: LayerResult, cell: Cell) -> InputWindow:
    _, side = _summed_axes(result.layer.settings(LRNParameter))
    return InputWindow(box_of(input_indices(side, cell.row), input_indices(side, cell.column)))


@cell_explanation("LRN")
def explain_lrn(result: LayerResult, cell: Cell) -> Explanation:
    settings, (_, channels, *sizes) = result.layer.settings(LRNParameter), result.bottoms[0].shape
    size, within = settings.local_size, settings.norm_region is NormRegion.WITHIN_CHANNEL
    depth, side = _summed_axes(settings)
    summed_channels, rows, columns = (
        input_indices(depth, cell.channel),
        input_indices(side, cell.row),
        input_indices(side, cell.column),
    )
    values = window_values(result, cell.item, clipped(summed_channels, channels), rows, columns)
    if within:
        tables = window_tables(values[0], rows, columns, (side, side), sizes, (size // 2, size // 2))
        where = describe_window(rows, columns, sizes)
    else:
        tables = window_tables(
            values.reshape(1, -1), range(1), summed_channels, (side, depth), (1, channels), (0, size // 2)
        )
        where = describe_range("channel", summed_channels, channels)
    summed, k = (size**2, 1.0) if within else (size, settings.k)
    own = result.device.to_host(result.bottoms[0][cell.item, cell.channel, cell.row, cell.column])
    squares, alpha = (
        format_value((values.astype(np.float64) ** 2).sum()),
        format_value(settings.alpha / summed),
    )
    return Explanation(
        title=cell.title,
        tables=tables,
        lines=(
            f"Σx² of {where} = {squares}",
            f"{format_value(own)} ÷ ({format_value(k)} + {alpha}·{squares})"
            f"^{format_value(settings.beta)} = {format_value(cell.value)}",
        ),
        remarks=(
            f"effective alpha = {format_value(settings.alpha)} / {summed} = {alpha}",
            "WITHIN_CHANNEL ignores k and uses 1" if within else f"effective k = {format_value(k)}",
            engine_remark(result, settings),
        ),
    )


def _summed_axes(settings: LRNParameter) -> tuple[Axis, Axis]:
    """The summed window along the channels, and along both height and width."""
    window = Axis(settings.local_size, pad=settings.local_size // 2)
    if settings.norm_region is NormRegion.WITHIN_CHANNEL:
        return Axis(1), window
    return window, Axis(1)
