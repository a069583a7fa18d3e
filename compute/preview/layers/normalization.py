"""The preview of LRN: input × gain = output, what is summed for a cell, and the response curve there."""

from collections.abc import Mapping, Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from compute.arrays import Array
from compute.job import LayerResult
from compute.kernels.cells import damped
from compute.preview.cards import HUGE, Card, Explanation, HeatMap, Role, Scale, format_value
from compute.preview.chart_cards import ChannelBars, Line, LineChart, Stroke, changed_values
from compute.preview.close_up import CloseUp
from compute.preview.downloads import Download, fetch_together
from compute.preview.explanations import box_of, clipped, describe_range, input_indices
from compute.preview.hooks import Cell, InputWindow, LayerView, custom_cards, input_window, shared_scale
from compute.preview.magnifying import (
    LEGIBLE_CELLS,
    describe_region,
    input_grid,
    scale_of_grids,
    stretch_around,
)
from compute.preview.pictures import picture
from compute.preview.request import Subject
from compute.preview.slicing import TensorSlice
from compute.preview.statistics import scale_of, union_of
from params.net.geometry import Axis, PoolGeometry
from params.schema.declarations.lrn import LRNParameter, NormRegion

_FEWEST_BARS, _MOST_BARS = 16, 64
_CURVE_POINTS = 97
_HEADROOM = 1.25  # above the higher curve, for its label
_SETTINGS = ("alpha", "beta", "k", "local_size", "norm_region")


class _Terms(Struct, frozen=True):
    """LRN's settings as its formula uses them: x ÷ (k + alpha/n · Σx²)^beta."""

    k: float
    alpha: float
    n: int
    beta: float
    within: bool
    depth: Axis  # the summed window along the channels
    side: Axis  # and along both height and width

    @classmethod
    def of(cls, settings: LRNParameter) -> "_Terms":
        size = settings.local_size
        window = Axis(size, pad=size // 2)
        if settings.norm_region is NormRegion.WITHIN_CHANNEL:
            return cls(1, settings.alpha, size**2, settings.beta, True, Axis(1), window)
        return cls(settings.k, settings.alpha, size, settings.beta, False, window, Axis(1))

    def applied(self, values: Array | float, squares: Array) -> Array:
        result: Array = damped(values, squares, self.k, self.alpha / self.n, self.beta)
        return result

    def squares_at(self, result: LayerResult, cell: Cell) -> Download:
        tensor, axes = result.bottoms[0][cell.item], (self.depth, self.side, self.side)
        windows = map(input_indices, axes, (cell.channel, cell.row, cell.column))
        values = tensor[tuple(map(clipped, windows, tensor.shape))]
        return Download(result.device, (values * values).sum())


@shared_scale("LRN")
def lrn_scale(both: Scale) -> Scale:
    """It includes zero, towards which LRN shrinks every value."""
    return union_of((both, Scale(0, 0)))


@input_window("LRN")
def lrn_window(result: LayerResult, cell: Cell) -> InputWindow:
    side = _Terms.of(result.layer.settings(LRNParameter)).side
    return InputWindow(box_of(input_indices(side, cell.row), input_indices(side, cell.column)))


@custom_cards("LRN")
def lrn_cards(view: LayerView, cards: Sequence[Card]) -> Sequence[Card]:
    if (cell := view.cell) is None:
        return cards
    result, terms = view.result, _Terms.of(view.result.layer.settings(LRNParameter))
    pictures = [card for card in cards if card.role not in (Role.DETAIL, Role.DISTRIBUTION)]
    *before, output = pictures
    # A pinned result takes the gain's place, and all channels at once need the room.
    is_plain = view.options.shown.subject is Subject.OUTPUT and len(before) == 1 and not view.top.tiled
    gain = _gain(view, cell, terms) if is_plain and isinstance(output, HeatMap) else None
    channels = _nearby_channels(view, cell, terms)
    place = cell.item, slice(channels.start, channels.stop), cell.row, cell.column
    columns = Download(result.device, result.bottoms[0][place], view.top.tensor[place])
    # The sum of squares for these settings, and for the saved ones if their curve is drawn too.
    sums = {each: each.squares_at(result, cell) for each in (terms, _saved_terms(view) or terms)}
    fetch_together([columns, *sums.values(), *([gain.download] if gain else [])])
    squares = {each: float(summed.values[0]) for each, summed in sums.items()}
    own = float(columns.values[0][channels.index(cell.channel)])

    if gain and isinstance(output, HeatMap):
        scaling = "on the input's scale" if view.options.linked else "on its own scale"
        pictures = [
            *before,
            _gain_card(gain, cell),
            replace(output, title="= Output", detail=scaling, reading=""),
        ]
    summed = _square(view, cell, terms) if terms.within else _channel_bars(cell, terms, channels, columns)
    formula = _formula(view, cell, terms, own, squares[terms])
    return [*pictures, summed, _response(view, cell, own, squares), formula]


def _saved_terms(view: LayerView) -> _Terms | None:
    """Those of the saved file, if they differ from the layer's and Caffe would take them."""
    if view.context.saved is None:
        return None
    saved, settings = (layer.settings(LRNParameter) for layer in (view.context.saved, view.result.layer))
    return _Terms.of(saved) if _Terms.of(saved) != _Terms.of(settings) and saved.local_size % 2 else None


def _gain(view: LayerView, cell: Cell, terms: _Terms) -> TensorSlice:
    """The factor itself, since output ÷ input says nothing where the input is 0, as half are after ReLU."""
    device, tensor = view.result.device, view.result.bottoms[0]

    def compute() -> tuple[Array, Array]:
        planes = tensor[cell.item, clipped(input_indices(terms.depth, cell.channel), tensor.shape[1])]
        squares = (planes * planes).sum(0)[None, None]
        if terms.within:
            reach = min(terms.side.pad, max(tensor.shape[2:]))  # a longer one adds only padding
            side = Axis(2 * reach + 1, pad=reach)
            squares = device.kernels.average_pool(squares, PoolGeometry(side, side)) * side.kernel**2
        return terms.applied(1.0, squares), tensor

    gain, _ = view.context.memo.get((_gain, id(tensor), terms, cell.item, cell.channel), compute)
    return TensorSlice(gain, device, view.options)


def _gain_card(gain: TensorSlice, cell: Cell) -> Card:
    # From 0 to 1 at any strength, so that the picture darkens as the damping grows.
    scale = replace(union_of((scale_of(gain.values), Scale(0, 1))), grey=True)
    card = picture("× Gain", gain, scale)
    assert isinstance(card, HeatMap)
    window = cell.row, cell.column, cell.row + 1, cell.column + 1
    return replace(card, role=Role.PICTURE, detail="dark is damped", window=window)


def _nearby_channels(view: LayerView, cell: Cell, terms: _Terms) -> range:
    total = view.top.tensor.shape[1]
    count = min(max(_FEWEST_BARS, terms.n + 4), _MOST_BARS, total)
    first = min(max(cell.channel - (count - 1) // 2, 0), total - count)
    return range(first, first + count)


def _channel_bars(cell: Cell, terms: _Terms, channels: range, columns: Download) -> ChannelBars:
    """`columns` has the input and the output of these channels, at the cell."""
    inputs, outputs = columns.values
    summed = input_indices(terms.depth, cell.channel)
    return ChannelBars(
        title=f"Channels at ({cell.row}, {cell.column})",
        channels=channels,
        inputs=tuple(inputs.tolist()),
        outputs=tuple(outputs.tolist()),
        summed=range(max(summed.start, channels.start), min(summed.stop, channels.stop)),
        selected=cell.channel,
        scale=union_of((scale_of(inputs), scale_of(outputs), Scale(0, 0))),
    )


def _square(view: LayerView, cell: Cell, terms: _Terms) -> CloseUp:
    plane = view.inputs[0].plane_of(cell.item, cell.channel)
    down, across = (
        stretch_around(index, terms.side, size, size, room)
        for index, size, room in zip((cell.row, cell.column), plane.shape, LEGIBLE_CELLS, strict=True)
    )
    grid = input_grid(plane, view.result.device, down, across, (cell.row, cell.column))
    return CloseUp(
        title="Summed",
        detail=describe_region(down, across),
        source=grid,
        scale=scale_of_grids((grid,)),
        row_targets=down.targets(),
        column_targets=across.targets(),
        can_move=not view.top.tiled,
    )


def _response(view: LayerView, cell: Cell, own: float, squares: Mapping[_Terms, float]) -> LineChart:
    """What the cell would give for any input, with its neighbours as they are."""
    result, statistics = view.result, view.context.statistics(view.result.bottoms[0])
    across = Scale(min(statistics.low, 0), max(statistics.high, 0))
    if across.low == across.high:
        across = Scale(0, 1)
    inputs = np.linspace(across.low, across.high, _CURVE_POINTS)

    def line(terms: _Terms, stroke: Stroke, label: str) -> Line:
        outputs = terms.applied(inputs, max(squares[terms] - own * own, 0) + inputs**2)
        points = zip(inputs.tolist(), outputs.tolist(), strict=True)
        return Line(tuple(point for point in points if abs(point[1]) < HUGE), stroke, label)

    settings, curves, label = result.layer.settings(LRNParameter), [], "this layer"
    if view.context.saved and (earlier := _saved_terms(view)):
        saved = view.context.saved.settings(LRNParameter)
        saved_label = f"as saved: {changed_values(saved, settings, _SETTINGS)}"
        curves.append(line(earlier, Stroke.SAVED, saved_label))
        label = changed_values(settings, saved, _SETTINGS)
    curves.append(line(_Terms.of(settings), Stroke.CURRENT, label))
    # The saved curve holds the axis still while the damping is dragged up.
    heights = [0, *(y for curve in curves for _, y in curve.points)]
    unchanged = Line(((across.low, across.low), (across.high, across.high)), Stroke.GUIDE, "unchanged")
    return LineChart(
        title="Response",
        detail="output against input, here",
        lines=(unchanged, *curves),
        across=across,
        up=Scale(min(heights) * _HEADROOM, max(heights) * _HEADROOM),
        marker=(own, cell.value) if abs(own) < HUGE and abs(cell.value) < HUGE else None,
    )


def _formula(view: LayerView, cell: Cell, terms: _Terms, own: float, squares: float) -> Explanation:
    x, k, alpha, beta, y = map(format_value, (own, terms.k, terms.alpha, terms.beta, cell.value))
    total, gain = format_value(squares), format_value(terms.applied(1.0, np.array(squares)), 3)
    if terms.within:
        where = f"the {terms.side.kernel}×{terms.side.kernel} square (k is unused)"
    else:
        where = describe_range("channel", input_indices(terms.depth, cell.channel), view.top.tensor.shape[1])
    return Explanation(
        title="",
        full_width=True,
        lines=(f"{x} ÷ ({k} + {alpha}/{terms.n} · {total})^{beta}  =  {x} × {gain}  =  {y}",),
        remarks=(f"Large neighbours damp a value: x ÷ (k + alpha/n · Σx²)^beta, summed over {where}",),
    )
