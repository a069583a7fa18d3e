"""The arithmetic of one output cell, with the real numbers."""

from collections.abc import Callable, Sequence

import numpy as np
from msgspec import Struct

from compute.arrays import HostArray
from compute.job import LayerResult
from compute.preview.cards import OVERHANG, PADDING, Box, CellTable, Explanation, format_value
from params.net.costs import BYTES_PER_VALUE, format_bytes, ring_values
from params.net.geometry import Axis, PoolGeometry, convolution_axes, pool_geometry, window_start, window_stop
from params.net.shape_context import LayerInference
from params.net.shapes import format_shape
from params.schema.declarations.debug import DebugParameter
from params.schema.declarations.engine import EngineParameter
from params.schema.declarations.kernel import ConvolutionParameter, PoolingParameter, PoolMethod
from params.schema.declarations.lrn import LRNParameter, NormRegion
from params.schema.dialect import Dialect

_LARGEST_TABLE = 32


class Cell(Struct, frozen=True):
    item: int
    channel: int
    row: int
    column: int
    value: float

    @property
    def title(self) -> str:
        return f"Output cell ({self.row}, {self.column})"


class Explained(Struct, frozen=True):
    card: Explanation
    window: Box | None = None  # on the input
    channel: int | None = None  # of the input, where it is not the output's


def explain(result: LayerResult, cell: Cell) -> Explained | None:
    """For the first top of a layer that slides a window over images."""
    explainer = _EXPLAINERS.get(result.layer.type_name)
    return explainer(result, cell) if explainer and result.bottoms[0].ndim == 4 else None


def _pooling(result: LayerResult, cell: Cell) -> Explained:
    settings, sizes = result.layer.settings(PoolingParameter), result.bottoms[0].shape[2:]
    geometry = pool_geometry(settings, sizes[0], sizes[1], result.snapshot.dialect is Dialect.MYCAFFE)
    axes = geometry.rows, geometry.columns
    rows, columns = map(_taps, axes, (cell.row, cell.column))
    values = _inside(result, cell.item, slice(cell.channel, cell.channel + 1), rows, columns)[0]
    where, answer = _where(rows, columns, sizes), format_value(cell.value)
    height, width = (
        window_stop(taps.start, axis.kernel, size, axis.pad) - taps.start
        for taps, axis, size in zip((rows, columns), axes, sizes, strict=True)
    )
    chosen = None
    if not values.size:
        lines = [f"The window lies wholly outside the input: {answer}"]
    elif settings.pool is PoolMethod.AVE:
        lines = [f"sum of {where} = {_text(values.sum())}", f"÷ ({height}×{width}) = {answer}"]
        lines[1] += "; padding counts" * (height * width > values.size)
        lines[1] += "; overhang does not count" * (height * width < len(rows) * len(columns))
    elif settings.pool is PoolMethod.STOCHASTIC and "draws" not in result.extras:
        lines = [f"Σx² ÷ Σx = {_text((values**2).sum())} ÷ {_text(values.sum())} = {answer}"]
    else:
        lines = [f"max of {where} = {answer}"]
        if settings.pool is PoolMethod.STOCHASTIC:
            draw = result.device.to_host(
                result.extras["draws"][cell.item, cell.channel, cell.row, cell.column]
            )
            lines = [f"the running sum reaches {_text(draw)} × {_text(values.sum())} at {answer}"]
        row, column = np.unravel_index(np.argmax(values == cell.value), values.shape)
        chosen = int(row) - min(rows.start, 0), int(column) - min(columns.start, 0)
    formulas = (_pooled_size(geometry, axis, size) for axis, size in zip(axes, sizes, strict=True))
    card = Explanation(
        title=cell.title,
        tables=_tables(values, rows, columns, axes, sizes, chosen),
        lines=tuple(lines),
        remarks=(*_size_lines(*formulas), _engine(result, settings)),
    )
    return Explained(card, _box(rows, columns))


def _pooled_size(geometry: PoolGeometry, axis: Axis, size: int) -> str:
    rounded, cells = geometry.rounded(axis, size), geometry.pooled(axis, size)
    rounding = "ceil" if geometry.rounds_up else "floor"
    formula = f"{rounding}(({size} + 2·{axis.pad} − {axis.kernel}) / {axis.stride}) + 1 = {rounded}"
    return formula + f", less a window that starts outside: {cells}" * (cells != rounded)


def _local_response(result: LayerResult, cell: Cell) -> Explained:
    settings, (_, channels, *sizes) = result.layer.settings(LRNParameter), result.bottoms[0].shape
    size, within = settings.local_size, settings.norm_region is NormRegion.WITHIN_CHANNEL
    reach, point = Axis(size, pad=size // 2), Axis(1)
    depth, side = (point, reach) if within else (reach, point)
    layers, rows, columns = _taps(depth, cell.channel), _taps(side, cell.row), _taps(side, cell.column)
    values = _inside(result, cell.item, _clipped(layers, channels), rows, columns)
    if within:
        tables = _tables(values[0], rows, columns, (side, side), sizes, (size // 2, size // 2))
        where = _where(rows, columns, sizes)
    else:
        tables = _tables(
            values.reshape(1, -1), range(1), layers, (point, depth), (1, channels), (0, size // 2)
        )
        where = _span("channel", layers, channels)
    summed, k = (size**2, 1.0) if within else (size, settings.k)
    own = result.device.to_host(result.bottoms[0][cell.item, cell.channel, cell.row, cell.column])
    squares, alpha = _text((values.astype(np.float64) ** 2).sum()), _text(settings.alpha / summed)
    card = Explanation(
        title=cell.title,
        tables=tables,
        lines=(
            f"Σx² of {where} = {squares}",
            f"{_text(own)} ÷ ({_text(k)} + {alpha}·{squares})^{_text(settings.beta)} = {_text(cell.value)}",
        ),
        remarks=(
            f"effective alpha = {_text(settings.alpha)} / {summed} = {alpha}",
            "k is unused within a channel: 1 stands in" if within else f"effective k = {_text(k)}",
            _engine(result, settings),
        ),
    )
    return Explained(card, _box(rows, columns))


def _convolution(result: LayerResult, cell: Cell) -> Explained | None:
    settings, (_, channels, *sizes) = result.layer.settings(ConvolutionParameter), result.bottoms[0].shape
    if settings.axis % 4 != 1:
        return None
    axes = convolution_axes(settings, 2)
    outputs, depth = result.weights[0].shape[:2]
    first = cell.channel // (outputs // (channels // depth)) * depth
    rows, columns = map(_taps, axes, (cell.row, cell.column))
    values = _inside(result, cell.item, slice(first, first + depth), rows, columns)
    kernel = result.device.to_host(result.weights[0][cell.channel])
    met_rows, met_columns = (
        [0 <= tap < size for tap in taps] for taps, size in zip((rows, columns), sizes, strict=True)
    )
    parts = (values * kernel[:, met_rows][:, :, met_columns]).sum((1, 2), dtype=np.float64)
    shown = cell.channel % depth
    terms = [_text(parts[shown])]
    terms += [f"{_text(np.delete(parts, shown).sum())} ({depth - 1} other channel{'s' * (depth > 2)})"] * (
        depth > 1
    )
    terms += (
        f"{_text(result.device.to_host(bias[cell.channel]))}\N{NO-BREAK SPACE}(bias)"
        for bias in result.weights[1:]
    )
    tables = _tables(values[shown], rows, columns, axes, sizes)
    formulas = (
        f"floor(({size} + 2·{axis.pad} − {axis.extent}) / {axis.stride}) + 1 = {axis.convolved(size)}"
        for axis, size in zip(axes, sizes, strict=True)
    )
    card = Explanation(
        title=cell.title,
        detail=f"channel {first + shown} × filter",
        tables=tables and (*tables, CellTable(tuple(map(tuple, kernel[shown].tolist())))),
        lines=(f"{' + '.join(terms).replace('+ −', '− ')} = {_text(cell.value)}",),
        remarks=(*_size_lines(*formulas), _engine(result, settings)),
    )
    return Explained(card, _box(rows, columns), first + shown)


def debug_ring(result: LayerResult, stated: LayerInference | None) -> Explanation:
    """Its memory is that for the net's `stated` batch, whatever batch was previewed."""
    settings = result.layer.settings(DebugParameter)
    data, labels = bottoms = tuple(
        ((own and own[0]) or bottom.shape[0], *bottom.shape[1:]) if bottom.shape else ()
        for own, bottom in zip(stated.bottoms if stated else (None, None), result.bottoms[:2], strict=False)
    )
    slots, values = settings.max_stored_batches, ring_values(settings, LayerInference(bottoms, ())) or 0
    filled = min(slots, 1 if settings.item_index >= 0 else (*labels, 1, 1, 1)[2])
    names = (*range(slots),) if slots <= 6 else (0, 1, 2, 3, "…", slots - 1)
    return Explanation(
        title="Ring",
        detail=f"{slots:,} slot{'s' * (slots > 1)}",
        tables=(CellTable((tuple(map(str, names)),), (0, 0)),),
        lines=(
            f"A slot holds data {format_shape(data)} and labels {format_shape(labels)}.",
            f"{slots:,} × {values // slots:,} values = {format_bytes(values * BYTES_PER_VALUE)}, "
            "all taken at set-up",
        ),
        remarks=(f"A pass fills {filled}; the oldest is overwritten from pass {slots // filled + 1:,} on.",),
    )


def _taps(axis: Axis, index: int) -> range:
    """The input cells that output `index` meets, wherever they lie."""
    start = window_start(index, axis.stride, axis.pad)
    return range(start, start + axis.extent, axis.dilation)


def _clipped(taps: range, size: int) -> slice:
    first = taps.start if taps.start >= 0 else taps.start % taps.step
    return slice(min(first, size), max(min(taps.stop, size), 0), taps.step)


def _inside(result: LayerResult, item: int, channels: slice, rows: range, columns: range) -> HostArray:
    tensor = result.bottoms[0]
    height, width = tensor.shape[2:]
    return result.device.to_host(tensor[item, channels, _clipped(rows, height), _clipped(columns, width)])


def _tables(
    values: HostArray,
    rows: range,
    columns: range,
    axes: Sequence[Axis],
    sizes: Sequence[int],
    highlighted: tuple[int, int] | None = None,
) -> tuple[CellTable, ...]:
    """The whole window around the `values` that lie inside the input; nothing if it is too large to read."""
    if max(len(rows), len(columns)) > _LARGEST_TABLE:
        return ()
    numbers = iter(values.reshape(-1).tolist())

    def entry(*place: int) -> float | str:
        if all(0 <= at < size for at, size in zip(place, sizes, strict=True)):
            return float(next(numbers))
        padded = all(at < size + axis.pad for at, size, axis in zip(place, sizes, axes, strict=True))
        return PADDING if padded else OVERHANG

    return (CellTable(tuple(tuple(entry(row, column) for column in columns) for row in rows), highlighted),)


def _box(rows: range, columns: range) -> Box:
    return rows.start, columns.start, rows.stop, columns.stop


def _span(noun: str, taps: range, size: int) -> str:
    first, last = max(taps.start, 0), min(taps.stop, size) - 1
    return f"{noun} {first}" if first == last else f"{noun}s {first}–{last}"


def _where(rows: range, columns: range, sizes: Sequence[int]) -> str:
    return f"{_span('row', rows, sizes[0])}, {_span('column', columns, sizes[1])}"


def _size_lines(height: str, width: str) -> tuple[str, ...]:
    return (f"size = {height}",) if height == width else (f"height = {height}", f"width = {width}")


def _engine(result: LayerResult, settings: EngineParameter) -> str:
    dialect = result.snapshot.dialect
    reason = settings.use_caffe_reason(dialect, tops=len(result.tops))
    return f"Engine: {dialect.framework}'s own code ({reason})" if reason else "Engine: cuDNN, where built in"


def _text(value: float | np.floating | HostArray) -> str:
    return format_value(float(value))


_EXPLAINERS: dict[str, Callable[[LayerResult, Cell], Explained | None]] = {
    "Pooling": _pooling,
    "LRN": _local_response,
    **dict.fromkeys(("Convolution", "ConvolutionDepthwise", "DepthwiseConvolution"), _convolution),
}
