"""MyCaffe's own accuracies, as its first pass gives them: later ones are averaged with those before."""

from compute.arrays import Array
from compute.forward_context import ForwardContext, forward
from compute.layers.loss import bottom_as, flatten_items, valid_mask
from compute.layers.metric import ignored_labels
from params.schema.declarations.mycaffe.metric import QuantileAccuracyParameter, QuantileMeasure


@forward("AccuracyDecode")
def decoded_accuracy(context: ForwardContext) -> list[Array]:
    """Of an item's labels only the first, its own, counts."""
    labels = context.xp.trunc(flatten_items(context.bottoms[1])[:, 0])
    valid = valid_mask(context, labels, ignored_labels(context))
    return [(valid & (flatten_items(context.bottom).argmin(1) == labels)).sum() / valid.sum()]


@forward("QuantileAccuracy")
def quantile_accuracy(context: ForwardContext) -> list[Array]:
    settings, xp = context.settings(QuantileAccuracyParameter), context.xp
    items, steps = context.bottom.shape[:2]
    lower, middle, upper = bottom_as(context, 0, (items, steps, 3)).transpose(2, 0, 1)
    targets = bottom_as(context, 1, (items, steps))
    if settings.accuracy_type is QuantileMeasure.DIRECTION:
        agrees = xp.sign(middle) == xp.sign(targets)
        return [agrees[:, : settings.direction_item_count or steps].mean()]
    below, above = abs(middle - lower), abs(upper - middle)
    return [
        ((middle - below * reach <= targets) & (targets <= middle + above * reach)).mean()
        for reach in settings.accuracy_range
    ]
