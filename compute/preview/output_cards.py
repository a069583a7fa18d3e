"""The cards that set a layer's output beside its input."""

from collections.abc import Callable, Mapping, Sequence
from math import nan
from typing import TypeVar

import numpy as np
from msgspec.structs import replace

import compute.preview.layers  # noqa: F401 (registers the hooks)
from compute.arrays import Array
from compute.inputs.colour_coding import ColourCoding, keeps_pixels
from compute.inputs.sizes import sequence_sizes, time_axis
from compute.inputs.test_tensors import needs_valid_values, reader_needing_valid_values
from compute.job import LayerResult
from compute.preview.card_context import CardContext, Composition
from compute.preview.cards import (
    Bars,
    Box,
    Card,
    Explanation,
    HeatMap,
    Role,
    Scale,
    Tokens,
    WindowGrid,
    format_value,
)
from compute.preview.channels import bright_edge
from compute.preview.downloads import Download
from compute.preview.hooks import (
    Cell,
    InputWindow,
    LayerView,
    cell_explanation,
    custom_cards,
    input_window,
)
from compute.preview.pictures import channel_bars, curve, nearest, ranking
from compute.preview.pinned import PinnedTensor, changed_settings
from compute.preview.request import AUTOMATIC, Subject, ViewOptions
from compute.preview.scales import choose_scales
from compute.preview.slicing import TensorForm, TensorSlice
from compute.preview.statistics import histogram, scale_of, signed_or_plain
from compute.registry import Hook
from params.net.captions import layer_caption

Value = TypeVar("Value")
_MOST_INPUTS = 3
_FEWEST_FOR_HISTOGRAM = 8


def layer_slice(
    result: LayerResult, tensor: Array, options: ViewOptions, coding: ColourCoding | None = None
) -> TensorSlice:
    """The part on show of a bottom or top. `coding` is that of the first bottom."""
    steps = time_axis(result.snapshot)
    if steps is not None and tensor.ndim < 3:
        # Two axes are steps and streams, as in a clip, only where a sequence has the same two.
        sequences = [
            each.shape[:2] for each in (*result.bottoms, *result.tops) if each is not None and each.ndim > 2
        ]
        if tensor.shape not in (*sequences, sequence_sizes(result.snapshot)):
            steps = None
    is_first_bottom = bool(result.bottoms) and tensor is result.bottoms[0]
    if coding and not (is_first_bottom or keeps_pixels(result.layer)):
        coding = replace(coding, is_exact=False)
    return TensorSlice(tensor, result.device, options, steps, coding)


def output_cards(
    context: CardContext,
    result: LayerResult,
    view_options: ViewOptions,
    title: str,
    pinned: PinnedTensor | None,
) -> Composition:
    layer, subject = result.layer, view_options.shown.subject
    output: Array = result.tops[view_options.shown.slot]
    if subject is not Subject.OUTPUT:
        view_options = replace(view_options, colour=False)
    if view_options.channel == AUTOMATIC:
        view_options = replace(view_options, channel=_initial_channel(context, result, output, view_options))

    def sliced(tensor: Array, channel: int = view_options.channel, *, tiled: bool = False) -> TensorSlice:
        options = replace(view_options, channel=channel, all_channels=tiled)
        return layer_slice(result, tensor, options, context.coding)

    top = sliced(output)
    if view_options.cell[0] == AUTOMATIC:
        edge = context.memo.get((bright_edge, context.selection_key), lambda: bright_edge(top.values))
        view_options = replace(view_options, cell=edge)
    shown = top if subject is Subject.OUTPUT else sliced(_compared(context, result, subject, pinned))
    cell = _selected_cell(result, top, view_options)
    window = _call_on_cell(input_window, result, cell)
    channel = window.channel if window and window.channel is not None else view_options.channel
    inputs = [sliced(bottom, channel) for bottom in result.bottoms[:_MOST_INPUTS]]
    earlier = [sliced(pinned.tensor)] if pinned else []
    if cell:
        selected = Download(result.device, output[cell.item, cell.channel, cell.row, cell.column])
        context.prefetch([shown, *inputs, *earlier], selected)
        cell = replace(cell, value=float(selected.values[0]))
    else:
        context.prefetch([shown, *inputs, *earlier])
    scales = choose_scales(result, view_options, inputs[:1], earlier, shown)
    view = LayerView(context, result, view_options, inputs, top, cell)
    # Under global pooling or a dense layer, the pickers move through the input.
    leading = inputs[0] if inputs and inputs[0].is_map and not shown.is_map else shown
    distribution = [_histogram(context, subject, shown, inputs[:1], earlier)]
    if view_options.all_channels and leading.extents.channels > 1:
        name = title if leading is shown else "Input"
        cards = [_all_channels(context, name, sliced(leading.tensor, tiled=True), view_options)]
        if pinned:
            cards.insert(
                0,
                _all_channels(
                    context, "Pinned", sliced(pinned.tensor, tiled=True), view_options, Role.PINNED
                ),
            )
        cards.append(context.picture(leading.channel_name.capitalize(), leading, scales[leading]))
        return Composition(
            cards + distribution, leading.extents, shown.tensor, leading.channel, view_options.cell
        )

    explanation = _call_on_cell(cell_explanation, result, cell)
    cards = _input_cards(view, scales, window)
    if pinned:
        card = context.picture("Pinned", earlier[0], scales[earlier[0]], Role.PINNED)
        cards.append(replace(card, detail=f"{changed_settings(pinned.layer, layer)} {card.detail}".strip()))
    cards.append(_output_card(view, title, shown, scales[shown], window))
    has_distribution = not isinstance(cards[-1], Tokens) and (
        shown.is_map or shown.tensor.size >= _FEWEST_FOR_HISTOGRAM
    )
    if detail := explanation or _default_detail(view, shown):
        cards.append(detail)
    if has_distribution:
        cards += distribution
    if customise := custom_cards.of(layer):
        cards = list(customise(view, cards))
    return Composition(cards, leading.extents, shown.tensor, leading.channel, view_options.cell)


def _initial_channel(context: CardContext, result: LayerResult, output: Array, options: ViewOptions) -> int:
    """It is chosen once, so that the picture does not jump while a setting is dragged."""
    options = replace(options, all_channels=False)
    sliced = layer_slice(result, output, options)
    if not sliced.is_map and result.bottoms:
        sliced = layer_slice(result, result.bottoms[0], options)
    if sliced.in_colour:
        return sliced.initial_channel()
    key = _initial_channel, context.selection_key, options.shown.slot
    return context.memo.get(key, sliced.initial_channel)


def _all_channels(
    context: CardContext, title: str, sliced: TensorSlice, options: ViewOptions, role: Role = Role.OUTPUT
) -> Card:
    card = context.picture(title, sliced, signed_or_plain(scale_of(sliced.values)), role)
    if not (isinstance(card, HeatMap) and card.tiles):
        return card
    facts = [card.detail, "most active first"] if options.ranked else [card.detail]
    if card.tiles.dead:
        facts.append(f"{len(card.tiles.dead)} dead")
    return replace(card, detail=" · ".join(facts), is_selectable=role is Role.OUTPUT)


def _input_cards(
    view: LayerView, scales: Mapping[TensorSlice, Scale], window: InputWindow | None
) -> list[Card]:
    cards = []
    for slot, bottom in enumerate(view.inputs):
        title = "Input" if len(view.inputs) == 1 else view.result.layer.bottoms[slot]
        role = Role.OTHER_INPUT if slot else Role.INPUT
        scale = scales.get(bottom) or signed_or_plain(scale_of(bottom.values))
        are_indices = needs_valid_values(view.result.layer, slot) or _top_holds_indices(view)
        card = view.context.picture(title, bottom, scale, role, are_indices=are_indices)
        if isinstance(card, HeatMap) and window and role is Role.INPUT:
            card = replace(
                card, window=window.box, region=window.region, covered=window.covered, grid=_window_grid(view)
            )
        elif isinstance(card, HeatMap) and (bottom.cells == view.top.cells or not view.top.is_map):
            position = bottom.cell_at(view.options.cell)
            card = replace(card, window=_box(position), reading=_reading(bottom, position))
        elif isinstance(card, Bars):
            card = replace(card, highlighted=())
        if (
            isinstance(card, HeatMap)
            and bottom.channel != view.top.channel
            and view.top.is_map
            and not card.rgb
        ):
            card = replace(card, detail=f"{card.detail} · {bottom.channel_name}")
        cards.append(replace(card, optional=role is Role.OTHER_INPUT))
    return cards


def _window_grid(view: LayerView) -> WindowGrid | None:
    """Measured from the windows of the first cell and the last."""
    if view.cell is None or not view.top.is_map:
        return None
    last = tuple(size - 1 for size in view.top.cells)
    middles = []
    for row, column in ((0, 0), last):
        window = _call_on_cell(input_window, view.result, replace(view.cell, row=row, column=column))
        assert window is not None
        top, left, bottom, right = window.box
        middles.append(((top + bottom) / 2, (left + right) / 2))
    down, across = (
        (end - start) / max(steps, 1) or 1 for start, end, steps in zip(*middles, last, strict=True)
    )
    return WindowGrid(middles[0], (down, across))


def _output_card(
    view: LayerView, title: str, shown: TensorSlice, scale: Scale, window: InputWindow | None
) -> Card:
    """`shown` is the top, or its comparison with the input or the pinned tensor."""
    layer = view.result.layer
    card = view.context.picture(title, shown, scale, Role.OUTPUT, are_indices=_top_holds_indices(view))
    if shown is view.top and _keeps_shape(view) and np.array_equal(shown.values, view.inputs[0].values):
        card = replace(card, detail=f"{card.detail} · unchanged")
    elif shown is view.top and window and (settings := layer_caption(layer)):
        card = replace(card, detail=f"{card.detail} · {settings}")
    if isinstance(card, Bars) and view.cell and view.inputs[0].extents.channels == card.length:
        return channel_bars(card, shown.values, view.cell.channel)
    if isinstance(card, Bars) and layer.traits.gives_distances:
        return replace(card, highlighted=(card.bar_of(int(shown.values.argmin())),))
    if not isinstance(card, HeatMap):
        return card
    position = view.top.cell_at(view.options.cell)
    card = replace(card, is_selectable=True, window=_box(position))
    if window and shown is view.top:
        return replace(card, region=window.output_region)
    return replace(card, reading=_reading(shown, position))


def _default_detail(view: LayerView, shown: TensorSlice) -> Card | None:
    if _keeps_shape(view) and view.result.layer.traits.elementwise:
        return curve(view.context.sample(view.inputs[0].tensor), view.context.sample(view.top.tensor))
    if (
        shown.form is TensorForm.VECTOR
        and shown.tensor.ndim > 1
        and shown.values.size > 1
        and not _top_holds_indices(view)
    ):
        are_distances = view.result.layer.traits.gives_distances and shown is view.top
        return nearest(shown.values) if are_distances else ranking(shown.values)
    return (
        Explanation(title=view.result.layer.type_name, lines=(view.description,))
        if view.description
        else None
    )


def _top_holds_indices(view: LayerView) -> bool:
    """Whether the layer only supplies or passes on what a later one reads as labels, tokens or flags."""
    result = view.result
    if result.layer.bottoms and not result.layer.traits.keeps_values:
        return False
    return reader_needing_valid_values(result.snapshot, (result.index, view.options.shown.slot)) is not None


def _keeps_shape(view: LayerView) -> bool:
    return bool(view.inputs) and view.inputs[0].tensor.shape == view.top.tensor.shape


def _compared(
    context: CardContext, result: LayerResult, subject: Subject, pinned: PinnedTensor | None
) -> Array:
    top = result.tops[0]
    other = pinned.tensor if pinned and subject is Subject.CHANGE else result.bottoms[0]

    def compare() -> tuple[Array, ...]:
        if subject is not Subject.RATIO:
            return top - other, top, other
        return result.device.xp.where(top == other, 1, top / other), top, other  # 0 from 0 is no change

    return context.memo.get((subject, id(top), id(other)), compare)[0]


def _call_on_cell(
    hook: Hook[Callable[[LayerResult, Cell], Value]], result: LayerResult, cell: Cell | None
) -> Value | None:
    function = hook.of(result.layer)
    return function(result, cell) if function and cell else None


def _selected_cell(result: LayerResult, top: TensorSlice, view_options: ViewOptions) -> Cell | None:
    """Without its value, which is fetched along with the pictures."""
    if view_options.shown.slot or not result.bottoms or result.bottoms[0].ndim != 4:
        return None
    if top.tensor.ndim != 4 or not top.tensor.size or top.form is TensorForm.SEQUENCE:
        return None
    row, column = top.cell_at(view_options.cell) if top.is_map else (0, 0)
    place = (
        min(view_options.item, len(top.tensor) - 1),
        min(view_options.channel, top.tensor.shape[1] - 1),
        row,
        column,
    )
    return Cell(*place, value=nan)


def _reading(shown: TensorSlice, cell: tuple[int, int]) -> str:
    place = "unit {}, step {}" if shown.form is TensorForm.SEQUENCE else "({}, {})"
    colour = f" {shown.channel_name}" if shown.in_colour else ""
    return f"{place.format(*cell)}{colour}: {format_value(shown.value(cell))}"


def _histogram(
    context: CardContext,
    subject: Subject,
    shown: TensorSlice,
    first: Sequence[TensorSlice],
    pinned: Sequence[TensorSlice],
) -> Card:
    own = context.statistics(shown.tensor)
    if subject is Subject.OUTPUT and (behind := pinned or first):
        other = context.statistics(behind[0].tensor)
        if pinned or max(own.high, other.high) - min(own.low, other.low) <= 16 * (own.high - own.low):
            return histogram(f"{'pinned' if pinned else 'input'}, output", other, own)
    return histogram(subject.value.lower(), own)


def _box(cell: tuple[int, int]) -> Box:
    return cell[0], cell[1], cell[0] + 1, cell[1] + 1
