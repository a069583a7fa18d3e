"""The preview of Pooling: a cell's window, and how its value and the output's size come about."""

import numpy as np

from compute.job import LayerResult
from compute.preview.cards import Explanation, format_value
from compute.preview.explanations import (
    box_of,
    describe_window,
    engine_remark,
    input_indices,
    size_remarks,
    window_tables,
    window_values,
)
from compute.preview.hooks import (
    Cell,
    InputWindow,
    cell_explanation,
    input_window,
    needs_extras,
)
from params.net.geometry import Axis, PoolGeometry, pool_geometry, window_stop
from params.net.layer import Layer
from params.schema.declarations.kernel import PoolingParameter, PoolMethod
from params.schema.dialect import Dialect


@needs_extras("Pooling")
def needs_random_draws(layer: Layer) -> bool:
    return layer.settings(PoolingParameter).pool is PoolMethod.STOCHASTIC


@input_window("Pooling")
def pooling_window(result: LayerResult, cell: Cell) -> InputWindow:
    geometry = _geometry(result)
    return InputWindow(
        box_of(input_indices(geometry.rows, cell.row), input_indices(geometry.columns, cell.column))
    )


@cell_explanation("Pooling")
def explain_pooling(result: LayerResult, cell: Cell) -> Explanation:
    settings, sizes = result.layer.settings(PoolingParameter), result.bottoms[0].shape[2:]
    geometry = _geometry(result)
    axes = geometry.rows, geometry.columns
    rows, columns = map(input_indices, axes, (cell.row, cell.column))
    values = window_values(result, cell.item, slice(cell.channel, cell.channel + 1), rows, columns)[0]
    where, answer = describe_window(rows, columns, sizes), format_value(cell.value)
    height, width = (
        window_stop(indices.start, axis.kernel, size, axis.pad) - indices.start
        for indices, axis, size in zip((rows, columns), axes, sizes, strict=True)
    )
    chosen = None
    if not values.size:
        lines = [f"The window lies wholly outside the input: {answer}"]
    elif settings.pool is PoolMethod.AVE:
        lines = [f"sum of {where} = {format_value(values.sum())}", f"÷ ({height}×{width}) = {answer}"]
        if height * width > values.size:
            lines[1] += "; padding counts"
        if height * width < len(rows) * len(columns):
            lines[1] += "; overhang does not count"
    elif settings.pool is PoolMethod.STOCHASTIC and "draws" not in result.extras:
        lines = [f"Σx² ÷ Σx = {format_value((values**2).sum())} ÷ {format_value(values.sum())} = {answer}"]
    else:
        lines = [f"max of {where} = {answer}"]
        if settings.pool is PoolMethod.STOCHASTIC:
            draw = result.device.to_host(
                result.extras["draws"][cell.item, cell.channel, cell.row, cell.column]
            )
            lines = [
                f"the running sum reaches {format_value(draw)} × {format_value(values.sum())} at {answer}"
            ]
        row, column = np.unravel_index(np.argmax(values == cell.value), values.shape)
        chosen = int(row) - min(rows.start, 0), int(column) - min(columns.start, 0)
    formulas = (_pooled_size(geometry, axis, size) for axis, size in zip(axes, sizes, strict=True))
    return Explanation(
        title=cell.title,
        tables=window_tables(values, rows, columns, axes, sizes, chosen),
        lines=tuple(lines),
        remarks=(*size_remarks(*formulas), engine_remark(result, settings)),
    )


def _pooled_size(geometry: PoolGeometry, axis: Axis, size: int) -> str:
    rounded, cells = geometry.rounded(axis, size), geometry.pooled(axis, size)
    rounding = "ceil" if geometry.rounds_up else "floor"
    formula = f"{rounding}(({size} + 2·{axis.pad} − {axis.kernel}) / {axis.stride}) + 1 = {rounded}"
    if cells != rounded:
        formula += f", minus a window that starts outside the input: {cells}"
    return formula


def _geometry(result: LayerResult) -> PoolGeometry:
    height, width = result.bottoms[0].shape[2:]
    mycaffe = result.snapshot.dialect is Dialect.MYCAFFE
    return pool_geometry(result.layer.settings(PoolingParameter), height, width, mycaffe)
