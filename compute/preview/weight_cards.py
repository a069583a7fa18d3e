"""The cards for a layer's weights, and for the values that its fillers generate."""

from contextlib import suppress
from math import prod

import numpy as np
from msgspec.structs import replace

from compute.arrays import Array, HostArray, Sizes
from compute.errors import ComputeError
from compute.preview.card_context import CardContext, Composition
from compute.preview.cards import Card, Explanation, Extents, HeatMap, Role, format_value
from compute.preview.pictures import in_colour, picture
from compute.preview.request import Request, ViewOptions
from compute.preview.slicing import TensorSlice
from compute.preview.statistics import Statistics, centred_on, histogram, scale_of
from compute.seeds import generator
from compute.weights.fillers import fill
from params.net.captions import caption
from params.net.shapes import format_shape
from params.schema.declarations.filler import FillerParameter, FillerType, VarianceNorm
from params.schema.dialect import Dialect
from params.schema.fields import message_of

_ENOUGH_DRAWS = 200_000


def weight_cards(context: CardContext, blob: Array, view_options: ViewOptions, title: str) -> Composition:
    summary = context.statistics(blob)
    scale = centred_on(0, scale_of(summary.sample))
    cards: list[Card] = []
    extents = Extents()
    if blob.ndim > 3 and prod(blob.shape[2:]) > 1:
        tiled = replace(view_options, all_channels=True)
        every = TensorSlice(blob.swapaxes(0, 1), context.device, tiled)
        one = TensorSlice(blob, context.device, replace(tiled, item=every.channel))
        extents = replace(every.extents, item_name="Input", can_tile=False)
        if blob.ndim == 4 and blob.shape[1] == 3:
            cards.append(in_colour(context.device.to_host(blob[:1024])))
        card = picture(title, every, scale, summary.footers)
        assert isinstance(card, HeatMap)
        cards.append(
            replace(
                card, detail=format_shape(blob.shape), is_selectable=card.tiles is not None, role=Role.WEIGHTS
            )
        )
        card = picture(f"Filter {every.channel}", one, scale)
        cards.append(replace(card, detail="on each input", optional=True))
    else:
        matrix = blob.reshape(1, len(blob), -1) if prod(blob.shape[1:]) > 1 else blob.reshape(-1)
        sliced = TensorSlice(matrix, context.device, view_options)
        card = picture(title, sliced, scale if sliced.is_map else scale_of(sliced.values), summary.footers)
        cards.append(replace(card, detail=format_shape(blob.shape), role=Role.WEIGHTS))
    cards.append(histogram(title.lower(), summary, optional=False, footer=_spread(summary)))
    return Composition(cards, extents, blob)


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
    weights = weight_cards(context, drawn, request.view_options, "Sample")
    sample = [card for card in weights.cards if card.role is Role.WEIGHTS]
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
