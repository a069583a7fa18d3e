"""MyCaffe's layers that classify by distance, and those that only pass their bottom on."""

from params.net.rules.fillers import add_weights
from params.net.rules.mycaffe.parts import repeats, require_a_bottom_and_top, require_count
from params.net.shape_context import ShapeContext, shape_rule
from params.net.shapes import Shape, count, sizes_conflict
from params.schema.declarations.mycaffe.metric import DecodeParameter, DecodeTarget, KnnParameter
from params.schema.declarations.state import Phase


@shape_rule("Decode")
def decode(context: ShapeContext) -> list[Shape]:
    """The blobs are given as MyCaffe sets them up. They and the tops grow to the labels that it meets."""
    settings = context.settings(DecodeParameter)
    context.receptive_field = None
    context.positive(settings.cache_size, ".cache_size")
    if context.phase is Phase.TRAIN:
        require_count(context, "bottom", (2,), "In phase TRAIN")
    batch, *item = context.padded_to_four()
    if len(context.bottoms) > 1 and sizes_conflict(batch, context.padded_to_four(1)[0]):
        context.mismatch(0, 1, "must have the same batch size")
    encoding = count(item)
    for shape in ((2, encoding, 1, 1), (1, 1, 1, 1), (1, 1, 1, 1)):
        add_weights(context, shape)
    if settings.target is DecodeTarget.KNN:
        add_weights(context, (1, 1, encoding, 1))
    labels = max(settings.pregen_label_count, 0) if settings.target is DecodeTarget.PREGEN else 0
    return [(batch, labels or None, 1, 1), (labels or None, encoding, 1, 1)]


@shape_rule("Knn")
def nearest_neighbours(context: ShapeContext) -> list[Shape]:
    settings = context.settings(KnnParameter)
    context.receptive_field = None
    if context.phase in (Phase.TRAIN, Phase.TEST):
        require_count(context, "bottom", (2,), f"In phase {context.phase.name}")
    batch = None if context.bottoms[0] is None else context.at_least(1)[0]
    add_weights(context, (1, 1, 1, 1))
    for _ in repeats(context, settings.max_stored_batches, ".max_stored_batches"):
        add_weights(context, context.bottoms[0])
        add_weights(context, context.bottoms[1] if len(context.bottoms) > 1 else None)
    return [(batch, context.positive(settings.num_output, ".num_output"), 1, 1)]


@shape_rule("LabelMapping", "Event")
def passed_on(context: ShapeContext) -> list[Shape]:
    require_a_bottom_and_top(context)
    return [context.bottoms[0]]
