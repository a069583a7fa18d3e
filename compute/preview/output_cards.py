"""The cards that set a layer's output beside its input."""

from collections.abc import Sequence

from msgspec.structs import replace

from compute.arrays import Array
from compute.inputs.sizes import time_axis
from compute.job import LayerResult
from compute.preview.card_context import CardContext, Composition
from compute.preview.cards import Bars, Box, Card, HeatMap, PinnedTensor, Scale, format_value
from compute.preview.explanations import Cell, Explained, debug_ring, explain
from compute.preview.pictures import curve, ranking
from compute.preview.request import Subject, ViewOptions
from compute.preview.slicing import Sliced, TensorForm
from compute.preview.statistics import around, histogram, joined, sample_of, scale_of
from params.net.captions import phrase
from params.net.layer import Layer
from params.schema.layer_type import Family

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

    def sliced(tensor: Array, channel: int = view_options.channel) -> Sliced:
        # Two axes are steps and streams, as in a clip, only where the output has them too.
        in_time = tensor.ndim > 2 or (output.ndim > 2 and tensor.shape == output.shape[:2])
        return Sliced(
            tensor, result.device, replace(view_options, channel=channel), steps if in_time else None
        )

    top = sliced(output)
    subject = view_options.shown.subject
    shown = top if subject is Subject.OUTPUT else sliced(_compared(context, result, subject, pinned))
    cell = top.cell_at(view_options.cell)
    explained = None if view_options.shown.slot else _explained(result, top, view_options)
    channel = explained.channel if explained and explained.channel is not None else view_options.channel
    inputs = [sliced(bottom, channel) for bottom in result.bottoms[:_MOST_INPUTS]]
    earlier = [sliced(pinned.tensor)] if pinned else []
    scales = _scales(result, subject, inputs[:1], earlier, shown)
    aligned = bool(inputs) and inputs[0].tensor.shape == top.tensor.shape

    cards: list[Card] = []
    for slot, each in enumerate(inputs):
        name = "Input" if len(inputs) == 1 else layer.bottoms[slot]
        card = context.picture(name, each, scales.get(each) or scale_of(each.values))
        if isinstance(card, HeatMap) and not (slot or each.tiled):
            card = replace(card, window=explained.window if explained else _box(cell) if aligned else None)
        elif isinstance(card, Bars) and slot:
            card = replace(card, highlighted=())
        cards.append(replace(card, optional=slot > 0))
    if pinned:
        card = context.picture("Pinned", earlier[0], scales[earlier[0]])
        cards.append(replace(card, detail=f"{_setting_apart(pinned.layer, layer)} {card.detail}".strip()))
    card = context.picture(title, shown, scales[shown])
    if isinstance(card, HeatMap):
        card = replace(card, is_output=True, window=None if shown.tiled else _box(cell))
        if not shown.tiled and not (explained and shown is top):
            card = replace(
                card, reading=_reading(shown, cell, inputs[0] if aligned and shown is top else None)
            )
    cards.append(card)

    if layer.type_name == "Debug":
        cards.append(debug_ring(result, context.stated))
    elif explained:
        cards.append(explained.card)
    elif aligned and _is_pointwise(result):
        cards.append(curve(*(sample_of(each.tensor, result.device) for each in (inputs[0], top))))
    elif shown.form is TensorForm.VECTOR and shown.tensor.size:
        cards.append(ranking(shown.values))
    if shown.form is not TensorForm.NUMBER:
        cards.append(_histogram(context, subject, shown, inputs[:1], earlier))
    # Under global pooling or a dense layer, the pickers move through the input.
    extents = inputs[0].extents if inputs and not shown.is_map else shown.extents
    return Composition(cards, extents, shown.tensor)


def _setting_apart(pinned: Layer, layer: Layer) -> str:
    """What the pinned layer had that this one has not."""
    blocks = layer.schema.blocks(layer.type) if layer.type else ()
    if pinned.name != layer.name or pinned.type is not layer.type or not blocks:
        return pinned.name
    message = layer.schema.layer.by_attribute[blocks[0]].message
    before, now = (getattr(each.parameter, blocks[0]) or message.defaults for each in (pinned, layer))
    return ", ".join(
        phrase(field, value)
        for name, field in message.by_attribute.items()
        if (value := getattr(before, name)) != getattr(now, name) and value not in (None, ())
    )


def _is_pointwise(result: LayerResult) -> bool:
    kind = result.layer.type
    return kind is not None and kind.family is Family.ACTIVATION and kind.name not in ("Softmax", "Dropout")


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


def _explained(result: LayerResult, top: Sliced, view_options: ViewOptions) -> Explained | None:
    if top.tensor.ndim != 4 or not top.tensor.size or top.form is TensorForm.SEQUENCE:
        return None
    row, column = top.cell_at(view_options.cell) if top.is_map else (0, 0)
    place = (
        min(view_options.item, len(top.tensor) - 1),
        min(view_options.channel, top.tensor.shape[1] - 1),
        row,
        column,
    )
    return explain(result, Cell(*place, float(result.device.to_host(top.tensor[place]))))


def _scales(
    result: LayerResult, subject: Subject, first: Sequence[Sliced], pinned: Sequence[Sliced], shown: Sliced
) -> dict[Sliced, Scale]:
    """Pictures share a scale wherever that is fair, so that a change in size shows as one."""
    own = {sliced: scale_of(sliced.values) for sliced in (*first, *pinned, shown)}
    if subject is Subject.RATIO:
        # Fixed while it can be: a scale that followed the values would look the same at any strength.
        return own | {shown: around(1, joined((own[shown], Scale(0, 1))))}
    if subject is not Subject.OUTPUT:
        floor = (
            own[first[0]] if first and subject is Subject.DIFFERENCE and _keeps_units(result) else own[shown]
        )
        return own | {shown: around(0, joined((own[shown], floor)))}
    outputs = joined(own[sliced] for sliced in (*pinned, shown))
    scales = own | dict.fromkeys((*pinned, shown), outputs)
    common = joined(scales.values())
    fair = all(each.high - each.low >= _LEAST_SHARE * (common.high - common.low) for each in scales.values())
    if first and first[0].form is shown.form and (fair or _keeps_units(result)) and not _mixes(result):
        return dict.fromkeys(
            scales, joined((common, Scale(0, 0))) if result.layer.type_name == "LRN" else common
        )
    return scales


def _mixes(result: LayerResult) -> bool:
    """Whether its output is another quantity than its input."""
    return any(blob.ndim > 1 for blob in result.weights)


def _keeps_units(result: LayerResult) -> bool:
    return result.layer.type_name in ("LRN", "Pooling") and len(result.tops) == 1


def _reading(shown: Sliced, cell: tuple[int, int], source: Sliced | None) -> str:
    place = "unit {}, step {}" if shown.form is TensorForm.SEQUENCE else "({}, {})"
    before = f"{format_value(source.value(cell))} → " if source else ""
    return f"{place.format(*cell)}: {before}{format_value(shown.value(cell))}"


def _histogram(
    context: CardContext, subject: Subject, shown: Sliced, first: Sequence[Sliced], pinned: Sequence[Sliced]
) -> Card:
    own = context.statistics(shown.tensor)
    if subject is Subject.OUTPUT and (behind := pinned or first):
        other = context.statistics(behind[0].tensor)
        if pinned or max(own.high, other.high) - min(own.low, other.low) <= 16 * (own.high - own.low):
            return histogram(f"{'pinned' if pinned else 'input'}, output", other, own)
    return histogram(subject.value.lower(), own)


def _box(cell: tuple[int, int]) -> Box:
    return cell[0], cell[1], cell[0] + 1, cell[1] + 1
