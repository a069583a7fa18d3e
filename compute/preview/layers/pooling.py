"""The preview of Pooling: a close-up of a window, and how its value and the output's size come about."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from compute.arrays import Array
from compute.job import LayerResult
from compute.preview.cards import Card, Explanation, format_value
from compute.preview.close_up import CloseUp, Place
from compute.preview.explanations import box_of, clipped, size_remarks
from compute.preview.hooks import (
    Cell,
    InputWindow,
    LayerView,
    custom_cards,
    input_window,
    needs_extras,
    with_details,
)
from compute.preview.magnifying import (
    LEGIBLE_CELLS,
    Stretch,
    describe_region,
    input_grid,
    output_grid,
    scale_of_grids,
    stretch_around,
)
from params.net.geometry import PoolGeometry, pool_geometry, window_stop
from params.net.layer import Layer
from params.schema.declarations.kernel import PoolingParameter, PoolMethod
from params.schema.dialect import Dialect
from params.wording import counted


class _Window(Struct, frozen=True):
    """The window of the selected cell."""

    values: Array  # those inside the input, on the host or still on the device
    corner: Place  # where they start
    padding: int  # how many of its cells are padding
    overhang: int  # and how many lie beyond that


class _Arithmetic(Struct, frozen=True):
    line: str
    remarks: tuple[str, ...] = ()
    winner: Place | None = None


@needs_extras("Pooling")
def needs_random_draws(layer: Layer) -> bool:
    return layer.settings(PoolingParameter).pool is PoolMethod.STOCHASTIC


@input_window("Pooling")
def pooling_window(result: LayerResult, cell: Cell) -> InputWindow:
    down, across = _stretches(result, cell)
    return InputWindow(
        box_of(down.window, across.window),
        region=box_of(down.inputs, across.inputs),
        output_region=box_of(down.outputs, across.outputs),
        covered=(0, 0, min(down.end, down.size), min(across.end, across.size)),
    )


@custom_cards("Pooling")
def pooling_cards(view: LayerView, cards: Sequence[Card]) -> Sequence[Card]:
    if (cell := view.cell) is None:
        return cards
    result = view.result
    source, pooled = (each.plane_of(cell.item, cell.channel) for each in (view.inputs[0], view.top))
    down, across = _stretches(result, cell)
    arithmetic = _arithmetic(result, cell, _window(source, down, across))
    inputs = input_grid(source, result.device, down, across, arithmetic.winner)
    outputs = output_grid(pooled, result.device, down, across)
    close_up = CloseUp(
        title="Close-up",
        detail=f"{view.inputs[0].channel_name} · {describe_region(down, across)}",
        source=inputs,
        result=outputs,
        scale=scale_of_grids((inputs, outputs)),
        row_targets=down.targets(),
        column_targets=across.targets(),
        can_move=pooled.size > 1 and not view.top.tiled,
    )
    explanation = Explanation(
        title=cell.title,
        lines=(arithmetic.line,),
        remarks=(*arithmetic.remarks, *_size_remarks(result, down, across)),
    )
    return with_details(cards, close_up, explanation)


def _stretches(result: LayerResult, cell: Cell) -> tuple[Stretch, Stretch]:
    geometry, sizes = _geometry(result), result.bottoms[0].shape[2:]
    places, axes = (cell.row, cell.column), (geometry.rows, geometry.columns)
    down, across = map(stretch_around, places, axes, sizes, geometry.output_size(*sizes), LEGIBLE_CELLS)
    return down, across


def _window(plane: Array, down: Stretch, across: Stretch) -> _Window:
    rows, columns = clipped(down.window, down.size), clipped(across.window, across.size)
    values = plane[rows, columns]
    height, width = (
        max(window_stop(each.window.start, each.axis.kernel, each.size, each.axis.pad) - each.window.start, 0)
        for each in (down, across)
    )
    whole = down.axis.kernel * across.axis.kernel
    return _Window(values, (rows.start, columns.start), height * width - values.size, whole - height * width)


def _arithmetic(result: LayerResult, cell: Cell, window: _Window) -> _Arithmetic:
    method, values = result.layer.settings(PoolingParameter).pool, window.values
    answer, cells = format_value(cell.value, 3), counted(values.size, "cell")
    if not values.size:
        return _Arithmetic(f"the window lies wholly outside the input: {answer}")

    def shown(scalar: Array) -> str:
        return format_value(result.device.to_host(scalar))

    if method is PoolMethod.MAX:
        remarks = _edge_remarks(window, "which never wins", "which never wins")
        return _Arithmetic(
            f"max of {cells} = {answer}", remarks, _first(result, window, values == cell.value)
        )
    total = values.sum()
    if method is PoolMethod.AVE:
        divisor = values.size + window.padding
        remarks = _edge_remarks(window, "counted as 0", "left out of the count")
        return _Arithmetic(
            f"mean of {counted(divisor, 'cell')} = {shown(total)} ÷ {divisor} = {answer}", remarks
        )
    if "draws" not in result.extras:
        line = f"Σx² ÷ Σx = {shown((values * values).sum())} ÷ {shown(total)} = {answer}"
        if not result.device.to_host(total) > 0:
            line = f"Σx = {shown(total)} is not above 0, which gives {answer}"
        return _Arithmetic(line, ("in TEST, each cell is weighted by its value",))
    draw = float(
        result.device.to_host(result.extras["draws"][cell.item, cell.channel, cell.row, cell.column])
    )
    running = values.cumsum().reshape(values.shape)
    return _Arithmetic(
        f"drawn from {cells}: {answer}",
        (f"the first at which the running sum reaches a random {shown(draw)} × {shown(total)}",),
        _first(result, window, (values == cell.value) & (running >= draw * running[-1, -1])),
    )


def _first(result: LayerResult, window: _Window, matches: Array) -> Place | None:
    """Where the first match of the window lies in the input. Caffe settles a tie in the same way."""
    row, column = divmod(int(result.device.to_host(matches.argmax())), matches.shape[1])
    if not result.device.to_host(matches[row, column]):
        return None
    return window.corner[0] + row, window.corner[1] + column


def _edge_remarks(window: _Window, of_padding: str, of_overhang: str) -> tuple[str, ...]:
    kinds = (window.padding, "padding", of_padding), (window.overhang, "overhang", of_overhang)
    return tuple(f"{counted(count, 'cell')} of {kind}, {effect}" for count, kind, effect in kinds if count)


def _size_remarks(result: LayerResult, down: Stretch, across: Stretch) -> tuple[str, ...]:
    if result.layer.settings(PoolingParameter).global_pooling:
        return (f"global: one window of {down.size}×{across.size} for each channel",)
    geometry = _geometry(result)
    remarks = list(size_remarks(_pooled_size(geometry, down), _pooled_size(geometry, across)))
    if overhang := _rows_and_columns(*(each.end - each.size - each.axis.pad for each in (down, across))):
        remarks.append(f"the last window hangs over by {overhang}")
    if dropped := _rows_and_columns(*(each.size - each.end for each in (down, across))):
        remarks.append(f"the last window stops short by {dropped}")
    if any(each.axis.stride > each.axis.kernel and each.count > 1 for each in (down, across)):
        remarks.append("the stride skips cells between windows")
    return tuple(remarks)


def _rows_and_columns(rows: int, columns: int) -> str:
    """Such as `2 rows`, or just the number if it holds for both. Empty unless one is positive."""
    if rows == columns > 0:
        return str(rows)
    counts = (rows, "row"), (columns, "column")
    return " and ".join(counted(count, noun) for count, noun in counts if count > 0)


def _pooled_size(geometry: PoolGeometry, stretch: Stretch) -> str:
    axis, size = stretch.axis, stretch.size
    rounded = replace(geometry, at_least_one=False).rounded(axis, size)
    rounding = "ceil" if geometry.rounds_up else "floor"
    formula = (
        f"{rounding}(({size} + 2·{axis.pad} − {axis.kernel}) / {axis.stride}) + 1 = {format_value(rounded)}"
    )
    if stretch.count < rounded:
        formula += f", less a window that starts outside: {stretch.count}"
    elif stretch.count > rounded:
        formula += f", which MyCaffe raises to {stretch.count}"
    return formula


def _geometry(result: LayerResult) -> PoolGeometry:
    height, width = result.bottoms[0].shape[2:]
    mycaffe = result.snapshot.dialect is Dialect.MYCAFFE
    return pool_geometry(result.layer.settings(PoolingParameter), height, width, mycaffe)
