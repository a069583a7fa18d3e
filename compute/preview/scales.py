"""Which colour scale each picture of a layer gets."""

from collections.abc import Sequence

from compute.job import LayerResult
from compute.preview.cards import Scale
from compute.preview.hooks import shared_scale
from compute.preview.request import Subject, ViewOptions
from compute.preview.slicing import TensorSlice
from compute.preview.statistics import centred_on, scale_of, signed_or_plain, union_of


def choose_scales(
    result: LayerResult,
    options: ViewOptions,
    first: Sequence[TensorSlice],
    pinned: Sequence[TensorSlice],
    shown: TensorSlice,
) -> dict[TensorSlice, Scale]:
    """Each has its own unless the user links them. A pinned output is there to be compared, so it shares."""
    ranges = {sliced: scale_of(sliced.values) for sliced in (*first, *pinned, shown)}
    scales = {sliced: signed_or_plain(own) for sliced, own in ranges.items()}
    subject, traits = options.shown.subject, result.layer.traits
    if subject is Subject.RATIO:
        # A scale that always followed the values would look the same at any strength of the effect.
        return scales | {shown: centred_on(1, union_of((ranges[shown], Scale(0, 1))))}
    if subject is not Subject.OUTPUT:
        floor = first if subject is Subject.DIFFERENCE and traits.keeps_units else ()
        return scales | {shown: centred_on(0, union_of(ranges[sliced] for sliced in (shown, *floor)))}
    if options.linked:
        common, adjust = union_of(ranges.values()), shared_scale.of(result.layer)
        return dict.fromkeys(scales, signed_or_plain(adjust(common) if adjust else common))
    outputs = signed_or_plain(union_of(ranges[sliced] for sliced in (*pinned, shown)))
    if first and scales[first[0]].diverging and traits.elementwise and outputs.low == 0 < outputs.high:
        outputs = centred_on(0, outputs)  # so that a rectifier is seen to turn the blue parts white
    return scales | dict.fromkeys((*pinned, shown), outputs)
