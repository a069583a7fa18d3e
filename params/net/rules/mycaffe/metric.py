"""The accuracies as MyCaffe sets them up."""

from params.net.rules.fillers import add_weights
from params.net.rules.loss import check_class_labels
from params.net.rules.mycaffe.parts import require_count
from params.net.shape_context import ShapeContext, mycaffe_rule, shape_rule
from params.net.shapes import Shape, Size, count, sizes_conflict
from params.schema.declarations.loss import AccuracyParameter
from params.schema.declarations.mycaffe.metric import DecodeParameter, QuantileAccuracyParameter
from params.wording import counted


def _check_labels(context: ShapeContext, axis: int) -> Size:
    """Give the number of classes. A single column of values at axis 0 holds labels, not scores."""
    context.receptive_field = None
    if context.bottoms[0] is None:
        return None
    if axis == 0 and count(context.at_least(1)[1:]) in (1, None):
        return context.dims()[0]
    return check_class_labels(context, axis)


@mycaffe_rule("Accuracy")
def accuracy(context: ShapeContext) -> list[Shape]:
    settings = context.settings(AccuracyParameter)
    classes = _check_labels(context, settings.axis)
    scores, labels = map(count, context.bottoms)
    choices = scores // labels if scores and labels else classes
    top_k = min(settings.top_k, 1) if settings.enable_simple_accuracy else settings.top_k
    if choices is not None and top_k > choices and not context.errors:
        message = (
            f"top_k is {top_k}, but {context.describe(0)} has {counted(choices, 'score')} for each label."
        )
        context.error("top-k", message, ".top_k")
    return [(), (classes,)]


@shape_rule("AccuracyMape")
def regression_accuracy(context: ShapeContext) -> list[Shape]:
    _check_labels(context, context.settings(AccuracyParameter).axis)
    return [(), ()]


@shape_rule("AccuracyDecode")
def decoded_accuracy(context: ShapeContext) -> list[Shape]:
    settings = context.settings(AccuracyParameter)
    context.receptive_field = None
    for key in ("top_k", "axis"):
        if getattr(settings, key) != 1:
            context.error("bad-value", f"{context.layer.type_name} takes only {key}: 1.", f".{key}")
    if sizes_conflict(context.padded_to_four()[0], context.padded_to_four(1)[0]):
        context.mismatch(0, 1, "must have the same batch size")
    return [()]


@shape_rule("AccuracyEncoding")
def encoding_accuracy(context: ShapeContext) -> list[Shape]:
    context.positive(context.settings(DecodeParameter).cache_size, ".cache_size")
    # Its centroids get their size from the first labels that it sees.
    add_weights(context, (2, 0, 1, 1))
    return list(decoded_accuracy(context))


@shape_rule("PairwiseAccuracy")
def pairwise_accuracy(context: ShapeContext) -> list[Shape]:
    context.receptive_field = None
    context.padded_to_four()
    if sizes_conflict(*map(count, context.bottoms)):
        context.mismatch(0, 1, "must hold the same number of values")
    return [(1,)]


def _require_height(context: ShapeContext, height: int, meaning: str) -> None:
    context.receptive_field = None
    if sizes_conflict(context.padded_to_four()[2], height):
        context.error(
            "shape-mismatch", f"{context.describe(0)} must have {meaning} along axis 2.", "bottom[0]"
        )


@shape_rule("QuantileAccuracy")
def quantile_accuracy(context: ShapeContext) -> list[Shape]:
    ranges = context.settings(QuantileAccuracyParameter).accuracy_range
    require_count(context, "top", (len(ranges),), f"With {counted(len(ranges), 'accuracy_range')}")
    if len(set(ranges)) < len(ranges):
        context.error("bad-value", "Each accuracy_range must differ from the others.", ".accuracy_range")
    _require_height(context, 3, "3 quantiles")
    return [(1,)] * len(ranges)


@shape_rule("SharpeAccuracy")
def sharpe_accuracy(context: ShapeContext) -> list[Shape]:
    _require_height(context, 1, "one position")
    return [(1, 1, 1, 1)]
