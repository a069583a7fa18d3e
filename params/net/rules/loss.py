"""Losses as Caffe sets them up."""

from params.net.layer import Layer
from params.net.rules.detection import check_predictions
from params.net.shape_context import ShapeContext, shape_rule
from params.net.shapes import Shape, Size, count, sizes_conflict
from params.schema.declarations.activation import SoftmaxParameter
from params.schema.declarations.loss import (
    InfogainLossParameter,
    LossParameter,
    NormalizationMode,
)
from params.schema.declarations.multibox import MultiBoxLossParameter
from params.schema.dialect import Dialect
from params.schema.layer_type import UNKNOWN_TYPE, LayerType


def normalization_mode(
    kind: LayerType, settings: LossParameter | None, dialect: Dialect
) -> NormalizationMode:
    """What a loss of this type divides its sum by, given its loss_param or None if it has no such block."""
    if settings is not None:
        if settings.normalization is not None:
            return settings.normalization
        if dialect is Dialect.MYCAFFE:
            return NormalizationMode.VALID
        if settings.normalize is not None:
            return NormalizationMode.VALID if settings.normalize else NormalizationMode.BATCH_SIZE
    return NormalizationMode.BATCH_SIZE if kind.normalizes_by_batch else NormalizationMode.VALID


def normalization_of(layer: Layer) -> NormalizationMode:
    """What the layer divides its summed loss by."""
    return normalization_mode(layer.type or UNKNOWN_TYPE, layer.parameter.loss_param, layer.schema.dialect)


def check_batches(context: ShapeContext) -> bool:
    """Make the checks that all losses share. Return whether the bottoms' shapes can be compared further."""
    context.receptive_field = None
    if None in context.bottoms[:2]:
        return False
    if sizes_conflict(context.at_least(1)[0], context.at_least(1, 1)[0]):
        context.mismatch(0, 1, "must have the same batch size")
        return False
    return True


def check_class_labels(context: ShapeContext, axis: int) -> Size:
    """Check that there is one label for each prediction, and return the number of classes."""
    dims, index = context.dims(), context.axis(axis)
    positions = (*dims[:index], *dims[index + 1 :])
    if sizes_conflict(count(positions), labels := count(context.bottoms[1])):
        message = (
            f"{context.describe(0)} holds {count(positions)} predictions and needs one class index for each, "
            f"but {context.describe(1)} holds {labels} values."
        )
        context.error("label-count", message, "bottom[1]")
    return dims[index]


@shape_rule("SoftmaxWithLoss")
def softmax_loss(context: ShapeContext) -> list[Shape]:
    if check_batches(context):
        check_class_labels(context, context.settings(SoftmaxParameter).axis)
    if context.top_count > 1:
        context.error(
            "top-count",
            "Caffe cannot set up SoftmaxWithLoss with a second top. "
            "Add a Softmax layer for the probabilities.",
            "top[1]",
        )
    return [(), context.bottoms[0]]


@shape_rule("InfogainLoss")
def infogain_loss(context: ShapeContext) -> list[Shape]:
    if context.settings(LossParameter).normalize is not None:
        context.error(
            "bad-value", "InfogainLoss does not support normalize. Use normalization.", ".normalize"
        )
    comparable, settings = check_batches(context), context.settings(InfogainLossParameter)
    check_infogain_matrix(
        context, settings, check_class_labels(context, settings.axis) if comparable else None
    )
    if context.top_count > 1 and not context.layer.parameter.loss_weight:
        context.error(
            "list-length", "With a second top, InfogainLoss needs a loss_weight for each.", "top[1]"
        )
    return [(), context.bottoms[0]]


def check_infogain_matrix(context: ShapeContext, settings: InfogainLossParameter, classes: Size) -> None:
    if len(context.bottoms) < 3 and not settings.source:
        context.error(
            "missing-value",
            "InfogainLoss needs its matrix: as a third bottom, or as a source file.",
            ".source",
        )
    if classes and len(context.bottoms) > 2 and sizes_conflict(count(context.bottoms[2]), classes**2):
        context.error(
            "shape-mismatch",
            f"For {classes} classes the matrix must be {classes}×{classes}, not {context.describe(2)}.",
            "bottom[2]",
        )


@shape_rule("EuclideanLoss", "SigmoidCrossEntropyLoss", "SmoothL1Loss")
def elementwise_loss(context: ShapeContext) -> list[Shape]:
    if check_batches(context) and sizes_conflict(count(context.dims(0)[1:]), count(context.dims(1)[1:])):
        context.mismatch(0, 1, "must hold the same number of values")
    elif context.layer.type_name != "SigmoidCrossEntropyLoss" and not context.errors:
        context.padded_to_four()
    return [()]


@shape_rule("HingeLoss", "MultinomialLogisticLoss")
def class_loss(context: ShapeContext) -> list[Shape]:
    if check_batches(context):
        context.padded_to_four()
        is_multinomial = context.layer.type_name == "MultinomialLogisticLoss"
        if is_multinomial and count(context.padded_to_four(1)[1:]) not in (1, None):
            context.error(
                "label-count",
                f"{context.describe(1)} must hold one class index for each batch item.",
                "bottom[1]",
            )
    return [()]


@shape_rule("ContrastiveLoss")
def contrastive_loss(context: ShapeContext) -> list[Shape]:
    if check_batches(context):
        first, second, similar = map(context.padded_to_four, range(3))
        if sizes_conflict(first[1], second[1]) or any(
            count(dims[2:]) not in (1, None) for dims in (first, second)
        ):
            context.mismatch(0, 1, "must each be one vector, of the same length, for each batch item")
        if count(similar[1:]) not in (1, None):
            context.error(
                "label-count", f"{context.describe(2)} must hold one value for each pair.", "bottom[2]"
            )
    return [()]


@shape_rule("MultiBoxLoss")
def multibox_loss(context: ShapeContext) -> list[Shape]:
    check_batches(context)
    settings = context.settings(MultiBoxLossParameter)
    check_predictions(context, settings.num_classes, settings.share_location)
    return [()]
