"""The cards for a layer's weights, and for the values that its fillers generate."""

from contextlib import suppress
from math import prod

import numpy as np
from msgspec.structs import replace

from compute.arrays import Array, HostArray, Sizes
from compute.device import Device
from compute.errors import ComputeError
from compute.preview.card_context import CardContext, Composition
from compute.preview.cards import Card, Explanation, Extents, HeatMap, Role, format_value
from compute.preview.pictures import in_colour, picture
from compute.preview.pinned import PinnedTensor
from compute.preview.request import Request, ViewOptions
from compute.preview.slicing import TensorSlice
from compute.preview.statistics import Statistics, centred_on, histogram, scale_of, union_of
from compute.seeds import generator
from compute.weights.fillers import fill
from params.net.captions import caption
from params.net.shapes import format_shape
from params.schema.declarations.filler import FillerParameter, FillerType, VarianceNorm
from params.schema.dialect import Dialect
from params.schema.fields import message_of

_ENOUGH_DRAWS = 200_000


def weight_slice(blob: Array, device: Device, options: ViewOptions) -> TensorSlice:
    """Every filter on one input channel, or else a matrix or vector. All its parts share one scale."""
    options = replace(options, all_channels=True, linked=True, colour=False)
    if _holds_filters(blob):
        return TensorSlice(blob.swapaxes(0, 1), device, options)
    return TensorSlice(
        blob.reshape(1, len(blob), -1) if prod(blob.shape[1:]) > 1 else blob.reshape(1, -1), device, options
    )


def weight_cards(
    context: CardContext,
    blob: Array,
    view_options: ViewOptions,
    title: str,
    pinned: PinnedTensor | None = None,
) -> Composition:
    summaries = [context.statistics(tensor) for tensor in ([pinned.tensor, blob] if pinned else [blob])]
    values = union_of(scale_of(summary.sample) for summary in summaries)
    scale = centred_on(0, values) if blob.ndim > 1 else values
    every = weight_slice(blob, context.device, view_options)

    def large(name: str, sliced: TensorSlice, tensor: Array, role: Role) -> Card:
        card = picture(name, sliced, scale, context.statistics(tensor).footers)
        return replace(card, detail=format_shape(tensor.shape), role=role)

    main = large(title, every, blob, Role.WEIGHTS)
    cards = [replace(main, is_selectable=True) if isinstance(main, HeatMap) and main.tiles else main]
    if pinned:
        earlier = weight_slice(pinned.tensor, context.device, view_options)
        cards.insert(0, large("Pinned", earlier, pinned.tensor, Role.PINNED))
    extents = Extents()
    if _holds_filters(blob):
        extents = replace(
            every.extents, item_name="Input", can_tile=False, can_colour=False, channel_names=()
        )
        if blob.ndim == 4 and blob.shape[1] == 3:
            coloured = in_colour(context.device.to_host(blob[:1024]))
            cards.append(replace(coloured, role=Role.DETAIL if pinned else Role.PICTURE))
        options = replace(view_options, all_channels=True, linked=True, colour=False, item=every.channel)
        card = picture(f"Filter {every.channel}", TensorSlice(blob, context.device, options), scale)
        cards.append(replace(card, detail="on each input", optional=True))
    legend = "pinned, now" if pinned else title.lower()
    cards.append(histogram(legend, *summaries, optional=False, footer=_spread(summaries[-1])))
    return Composition(cards, extents, blob, every.channel)


def _holds_filters(blob: Array) -> bool:
    return bool(blob.ndim > 3 and prod(blob.shape[2:]) > 1)


def filler_cards(
    context: CardContext,
    filler: FillerParameter,
    earlier: FillerParameter | None,
    shape: Sizes,
    request: Request,
) -> Composition:
    """The distribution of a filler's values, in front of the `earlier` one's. `context` is on the CPU."""
    if not prod(shape):
        raise ComputeError("This filler's blob holds no values.")
    dialect, seed = request.snapshot.dialect, request.source.test_pattern.seed
    drawn = context.memo.call(_drawn, filler, shape, dialect, seed)
    series = [context.statistics(drawn)]
    if earlier and earlier != filler:
        with suppress(ComputeError):  # the edit may be what fixed it
            series.insert(0, context.statistics(context.memo.call(_drawn, earlier, shape, dialect, seed)))
    facts = Explanation(
        title=caption(filler, message_of(FillerParameter, dialect)),
        lines=(FillerType[filler.type].description.replace("`", ""),),
        remarks=(f"fills {format_shape(shape)}, or {prod(shape):,} values", _spread(series[-1])),
    )
    legend = "before, now" if len(series) > 1 else ""
    distribution = replace(histogram(legend, *series, optional=False), title="Distribution")
    pinned = request.pinned if request.pinned and request.pinned.is_weights else None
    if pinned and pinned.device is not context.device:
        pinned = replace(pinned, tensor=pinned.values(), device=context.device)
    weights = weight_cards(context, drawn, request.view_options, "Sample", pinned)
    sample = [card for card in weights.cards if card.role in (Role.PINNED, Role.WEIGHTS)]
    return replace(weights, cards=[distribution, facts, *sample])


def _drawn(filler: FillerParameter, shape: Sizes, dialect: Dialect, seed: int) -> HostArray:
    # Fewer rows draw from the same distribution, unless it depends on their number.
    by_rows = (
        filler.variance_norm is not VarianceNorm.FAN_IN or filler.sparse >= 0 or filler.type == "sequence"
    )
    if shape and not by_rows:
        shape = (min(shape[0], max(_ENOUGH_DRAWS // prod(shape[1:]), 16)), *shape[1:])
    return fill(filler, shape, generator(seed), dialect)


def _spread(summary: Statistics) -> str:
    if not summary.sample.size:
        return ""
    return f"standard deviation {format_value(float(summary.sample.std(dtype=np.float64)), 3)}"
