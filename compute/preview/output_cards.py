"""The cards that set a layer's output beside its input."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from msgspec.structs import replace

import compute.preview.layers  # noqa: F401 (registers the hooks)
from compute.arrays import Array
from compute.inputs.sizes import time_axis
from compute.job import LayerResult
from compute.preview.card_context import CardContext, Composition
from compute.preview.cards import Bars, Box, Card, HeatMap, Role, Scale, format_value
from compute.preview.hooks import (
    Cell,
    InputWindow,
    LayerView,
    cell_explanation,
    custom_cards,
    input_window,
    shared_scale,
)
from compute.preview.pictures import curve, ranking
from compute.preview.pinned import PinnedTensor
from compute.preview.request import Subject, ViewOptions
from compute.preview.slicing import TensorForm, TensorSlice
from compute.preview.statistics import centred_on, histogram, sample_of, scale_of, union_of
from compute.registry import Hook
from params.net.captions import field_caption
from params.net.layer import Layer

Value = TypeVar("Value")
_MOST_INPUTS = 3
_LEAST_SHARE = 0.4  # of a common scale; a picture with less would look blank


def output_cards(
    context: CardContext,
    result: LayerResult,
    view_options: ViewOptions,
    title: str,
    pinned: PinnedTensor | None,
) -> Composition:
    layer, steps = result.layer, time_axis(result.snapshot)
    output: Array = result.tops[view_options.shown.slot]

    def sliced(tensor: Array, channel: int = view_options.channel) -> TensorSlice:
        # Two axes are steps and streams, as in a clip, only where the output has them too.
        in_time = tensor.ndim > 2 or (output.ndim > 2 and tensor.shape == output.shape[:2])
        return TensorSlice(
            tensor, result.device, replace(view_options, channel=channel), steps if in_time else None
        )

    top = sliced(output)
    subject = view_options.shown.subject
    shown = top if subject is Subject.OUTPUT else sliced(_compared(context, result, subject, pinned))
    cell = _selected_cell(result, top, view_options)
    window = _call_on_cell(input_window, result, cell)
    explanation = _call_on_cell(cell_explanation, result, cell)
    channel = window.channel if window and window.channel is not None else view_options.channel
    inputs = [sliced(bottom, channel) for bottom in result.bottoms[:_MOST_INPUTS]]
    earlier = [sliced(pinned.tensor)] if pinned else []
    scales = _scales(result, subject, inputs[:1], earlier, shown)
    view = LayerView(context, result, view_options, inputs, top, cell)

    cards = _input_cards(view, scales, window)
    if pinned:
        card = context.picture("Pinned", earlier[0], scales[earlier[0]], Role.PINNED)
        cards.append(replace(card, detail=f"{_changed_settings(pinned.layer, layer)} {card.detail}".strip()))
    cards.append(_output_card(view, title, shown, scales[shown], is_explained=explanation is not None))
    if window and isinstance(cards[-1], HeatMap) and not shown.tiled:
        cards[-1] = replace(cards[-1], region=window.output_region)
    if detail := explanation or _default_detail(view, shown):
        cards.append(detail)
    if shown.form is not TensorForm.NUMBER:
        cards.append(_histogram(context, subject, shown, inputs[:1], earlier))
    if customise := custom_cards.of(layer):
        cards = list(customise(view, cards))
    # Under global pooling or a dense layer, the pickers move through the input.
    extents = inputs[0].extents if inputs and not shown.is_map else shown.extents
    return Composition(cards, extents, shown.tensor)


def _input_cards(
    view: LayerView, scales: Mapping[TensorSlice, Scale], window: InputWindow | None
) -> list[Card]:
    outline = None
    if window:
        outline = window.box
    elif _keeps_shape(view):
        outline = _box(view.top.cell_at(view.options.cell))
    cards = []
    for slot, bottom in enumerate(view.inputs):
        title = "Input" if len(view.inputs) == 1 else view.result.layer.bottoms[slot]
        role = Role.OTHER_INPUT if slot else Role.INPUT
        card = view.context.picture(title, bottom, scales.get(bottom) or scale_of(bottom.values), role)
        if isinstance(card, HeatMap) and role is Role.INPUT and not bottom.tiled:
            card = replace(card, window=outline)
            if window:
                card = replace(card, region=window.region, covered=window.covered)
        elif isinstance(card, Bars) and role is Role.OTHER_INPUT:
            card = replace(card, highlighted=())
        cards.append(replace(card, optional=role is Role.OTHER_INPUT))
    return cards


def _output_card(
    view: LayerView, title: str, shown: TensorSlice, scale: Scale, *, is_explained: bool
) -> Card:
    """`shown` is the top, or its comparison with the input or the pinned tensor."""
    card = view.context.picture(title, shown, scale, Role.OUTPUT)
    if not isinstance(card, HeatMap):
        return card
    if shown.tiled:
        return replace(card, is_selectable=True)
    position = view.top.cell_at(view.options.cell)
    card = replace(card, is_selectable=True, window=_box(position))
    if shown is view.top and is_explained:
        return card
    source = view.inputs[0] if shown is view.top and _keeps_shape(view) else None
    return replace(card, reading=_reading(shown, position, source))


def _default_detail(view: LayerView, shown: TensorSlice) -> Card | None:
    if _keeps_shape(view) and view.result.layer.traits.elementwise:
        device = view.result.device
        return curve(sample_of(view.inputs[0].tensor, device), sample_of(view.top.tensor, device))
    if shown.form is TensorForm.VECTOR and shown.tensor.size:
        return ranking(shown.values)
    return None


def _keeps_shape(view: LayerView) -> bool:
    return bool(view.inputs) and view.inputs[0].tensor.shape == view.top.tensor.shape


def _changed_settings(pinned: Layer, layer: Layer) -> str:
    """The pinned layer's settings that differ from this one's, or its name if it is another layer."""
    blocks = layer.schema.blocks(layer.type) if layer.type else ()
    if pinned.name != layer.name or pinned.type is not layer.type or not blocks:
        return pinned.name
    message = layer.schema.layer.by_attribute[blocks[0]].message
    before, now = (getattr(each.parameter, blocks[0]) or message.defaults for each in (pinned, layer))
    return ", ".join(
        field_caption(field, value)
        for name, field in message.by_attribute.items()
        if (value := getattr(before, name)) != getattr(now, name) and value not in (None, ())
    )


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
    return Cell(*place, float(result.device.to_host(top.tensor[place])))


def _scales(
    result: LayerResult,
    subject: Subject,
    first: Sequence[TensorSlice],
    pinned: Sequence[TensorSlice],
    shown: TensorSlice,
) -> dict[TensorSlice, Scale]:
    """Pictures share a colour scale, so that a change in magnitude shows, unless one would look blank."""
    own = {sliced: scale_of(sliced.values) for sliced in (*first, *pinned, shown)}
    if subject is Subject.RATIO:
        # A scale that always followed the values would look the same at any strength of the effect.
        return own | {shown: centred_on(1, union_of((own[shown], Scale(0, 1))))}
    if subject is not Subject.OUTPUT:
        floor = (
            own[first[0]] if first and subject is Subject.DIFFERENCE and _keeps_units(result) else own[shown]
        )
        return own | {shown: centred_on(0, union_of((own[shown], floor)))}
    outputs = union_of(own[sliced] for sliced in (*pinned, shown))
    scales = own | dict.fromkeys((*pinned, shown), outputs)
    common = union_of(scales.values())
    fair = all(each.high - each.low >= _LEAST_SHARE * (common.high - common.low) for each in scales.values())
    if not first or first[0].form is not shown.form or _mixes_inputs(result):
        return scales
    if not (fair or _keeps_units(result)):
        return scales
    adjust = shared_scale.of(result.layer)
    return dict.fromkeys(scales, adjust(common) if adjust else common)


def _mixes_inputs(result: LayerResult) -> bool:
    """Whether a matrix or filter makes the output a different quantity from the input."""
    return any(blob.ndim > 1 for blob in result.weights)


def _keeps_units(result: LayerResult) -> bool:
    return result.layer.traits.keeps_units and len(result.tops) == 1


def _reading(shown: TensorSlice, cell: tuple[int, int], source: TensorSlice | None) -> str:
    place = "unit {}, step {}" if shown.form is TensorForm.SEQUENCE else "({}, {})"
    before = f"{format_value(source.value(cell))} → " if source else ""
    return f"{place.format(*cell)}: {before}{format_value(shown.value(cell))}"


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
