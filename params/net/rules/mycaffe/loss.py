"""The losses as MyCaffe sets them up. It takes more forms of label than Caffe does."""

from params.net.rules.activation import check_cudnn_rank
from params.net.rules.detection import check_predictions
from params.net.rules.loss import check_batches, check_class_labels, check_infogain_matrix
from params.net.shape_context import ShapeContext, mycaffe_rule, shape_rule
from params.net.shapes import Shape, count, shapes_conflict, sizes_conflict
from params.schema.declarations.activation import SigmoidParameter, SoftmaxParameter
from params.schema.declarations.loss import ContrastiveLossParameter, InfogainLossParameter, LossParameter
from params.schema.declarations.multibox import MultiBoxLossParameter
from params.schema.declarations.mycaffe.loss import (
    MeanErrorLossParameter,
    NLLLossParameter,
    QuantileLossParameter,
)


def _check_settings(context: ShapeContext) -> None:
    context.receptive_field = None
    if context.settings(LossParameter).normalize:
        context.error(
            "bad-value",
            "MyCaffe fails on normalize: true. Use normalization: VALID.",
            ".normalize",
            context.fix("Use normalization: VALID", {".normalization": "VALID", ".normalize": None}),
        )
    if context.top_count > 1 and not context.layer.parameter.loss_weight:
        context.error(
            "list-length",
            f"With a second top, {context.layer.type_name} needs a loss_weight for each.",
            "top[1]",
            context.fix("Weigh them 1 and 0", {"loss_weight[0]": 1, "loss_weight[1]": 0}),
        )


def _comparable(context: ShapeContext) -> bool:
    """Check what all losses share. True if the first two bottoms are known and agree on their batch."""
    _check_settings(context)
    return check_batches(context)


def _counts_differ(context: ShapeContext) -> bool:
    """Whether two bottoms of one batch size are known to hold different numbers of values."""
    return sizes_conflict(count(context.dims()[1:]), count(context.dims(1)[1:]))


def _require_equal_counts(context: ShapeContext) -> None:
    if _comparable(context) and _counts_differ(context):
        context.mismatch(0, 1, "must hold the same number of values")
    elif not context.errors:
        context.padded_to_four()


@mycaffe_rule("SoftmaxWithLoss")
def softmax_loss(context: ShapeContext) -> list[Shape]:
    if _comparable(context):
        check_class_labels(context, context.settings(SoftmaxParameter).axis)
    return [(), context.bottoms[0]]


@shape_rule("NLLLoss")
def likelihood_loss(context: ShapeContext) -> list[Shape]:
    if _comparable(context):
        check_class_labels(context, context.settings(NLLLossParameter).axis)
    return [(), context.bottoms[0]]


@mycaffe_rule("InfogainLoss")
def infogain_loss(context: ShapeContext) -> list[Shape]:
    comparable, settings = _comparable(context), context.settings(InfogainLossParameter)
    check_infogain_matrix(
        context, settings, check_class_labels(context, settings.axis) if comparable else None
    )
    return [(), context.bottoms[0]]


def _require_same_leading_count(context: ShapeContext, axis: int) -> None:
    if sizes_conflict(count(context.dims()[:axis]), count(context.at_least(axis, 1)[:axis])):
        context.mismatch(0, 1, f"must hold as many predictions as labels before axis {axis}")


@shape_rule("SoftmaxCrossEntropyLoss")
def cross_entropy_loss(context: ShapeContext) -> list[Shape]:
    if _comparable(context):
        axis = context.axis(context.settings(SoftmaxParameter).axis)
        if _counts_differ(context):  # then the labels are class indices, not probabilities
            _require_same_leading_count(context, axis)
    return [(), context.bottoms[0]]


@shape_rule("SoftmaxCrossEntropy2Loss")
def second_cross_entropy_loss(context: ShapeContext) -> list[Shape]:
    if _comparable(context):
        _require_same_leading_count(context, context.axis(context.settings(SoftmaxParameter).axis))
    return [(), context.bottoms[0]]


@mycaffe_rule("SigmoidCrossEntropyLoss")
def sigmoid_loss(context: ShapeContext) -> list[Shape]:
    if _comparable(context) and _counts_differ(context):
        context.padded_to_four()
        if sizes_conflict(count(context.dims(1)[1:]), 1):
            context.mismatch(0, 1, "do not fit: give a target for each value, or a class index for each item")
    check_cudnn_rank(context, context.settings(SigmoidParameter))
    return [(), context.bottoms[0]]


@mycaffe_rule("EuclideanLoss")
@shape_rule("BCEWithLogitsLoss")
def elementwise_loss(context: ShapeContext) -> list[Shape]:
    _require_equal_counts(context)
    return [()]


@shape_rule("PairwiseLoss", "SharpeLoss")
def returns_loss(context: ShapeContext) -> list[Shape]:
    _require_equal_counts(context)
    return [(1,)]


@shape_rule("MeanErrorLoss")
def mean_error_loss(context: ShapeContext) -> list[Shape]:
    if _comparable(context):
        axis = context.settings(MeanErrorLossParameter).axis
        if not 0 <= axis <= len(context.dims()):
            context.error(
                "bad-axis", f"axis {axis} is not from 0 to the end of {context.describe(0)}.", ".axis"
            )
        if _counts_differ(context):
            context.mismatch(0, 1, "must hold the same number of values")
    return [()]


@mycaffe_rule("SmoothL1Loss")
def smooth_loss(context: ShapeContext) -> list[Shape]:
    if _comparable(context):
        for bottom in range(1, len(context.bottoms)):
            if shapes_conflict(context.padded_to_four()[1:], context.padded_to_four(bottom)[1:]):
                context.mismatch(0, bottom, "must have the same shape")
    return [()]


@mycaffe_rule("HingeLoss")
def hinge_loss(context: ShapeContext) -> list[Shape]:
    if _comparable(context):
        context.padded_to_four()
    return [()]


@mycaffe_rule("MultinomialLogisticLoss")
def multinomial_loss(context: ShapeContext) -> list[Shape]:
    if _comparable(context):
        context.padded_to_four()
        if sizes_conflict(count(context.padded_to_four(1)[1:]), 1):
            message = f"{context.describe(1)} must hold one class index for each batch item."
            context.error("label-count", message, "bottom[1]")
    return [()]


@mycaffe_rule("ContrastiveLoss")
def contrastive_loss(context: ShapeContext) -> list[Shape]:
    comparable = _comparable(context)
    first, second, labels = map(context.padded_to_four, range(3))
    if comparable and (
        sizes_conflict(first[1], second[1]) or shapes_conflict((*first[2:], *second[2:]), (1, 1, 1, 1))
    ):
        context.mismatch(0, 1, "must each be one vector, of the same length, for each batch item")
    if (labels[1] or 1) > 3 or shapes_conflict(labels[2:], (1, 1)):
        message = f"{context.describe(2)} must hold one to three values for each pair."
        context.error("label-count", message, "bottom[2]")
    matches = context.settings(ContrastiveLossParameter).output_matches
    return [(), (first[0], 1, 1, 1) if matches else ()]


@shape_rule("TripletLoss")
def triplet_loss(context: ShapeContext) -> list[Shape]:
    if _comparable(context):
        context.padded_to_four()
        if other := next(
            (index for index in (1, 2) if shapes_conflict(context.bottoms[0], context.bottoms[index])), None
        ):
            context.mismatch(0, other, "must have the same shape")
    return [()]


@shape_rule("QuantileLoss")
def quantile_loss(context: ShapeContext) -> list[Shape]:
    comparable, quantiles = (
        _comparable(context),
        len(context.settings(QuantileLossParameter).desired_quantile),
    )
    predicted, target = context.padded_to_four(), context.padded_to_four(1)
    if not quantiles:
        context.error(
            "missing-value", "QuantileLoss needs at least one desired_quantile.", ".desired_quantile"
        )
    elif comparable and shapes_conflict(predicted[1:3], (target[1], count((target[2], quantiles)))):
        context.mismatch(0, 1, f"do not fit: each target needs {quantiles} predictions along axis 2")
    if (shape := context.bottoms[0]) is None:
        return [(1,), (None,)]
    return [(1,), (1 if len(shape) == 2 else predicted[1],)]


@shape_rule("TVLoss")
def total_variation_loss(context: ShapeContext) -> list[Shape]:
    context.receptive_field = None
    if context.bottoms[0] is not None:
        context.at_least(2)
    return [()]


@shape_rule("MemoryLoss")
def memory_loss(context: ShapeContext) -> list[Shape]:
    _check_settings(context)
    if context.bottoms[0] is not None:
        context.at_least(2)
    return [()]


@mycaffe_rule("MultiBoxLoss")
def multibox_loss(context: ShapeContext) -> list[Shape]:
    _comparable(context)
    settings = context.settings(MultiBoxLossParameter)
    check_predictions(context, settings.num_classes, settings.share_location)
    return [()]
