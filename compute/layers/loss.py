"""Losses. A loss top is not multiplied by its loss_weight, as in Caffe."""

from collections.abc import Sequence
from math import prod

import numpy as np

from compute.arrays import FLT_MIN, Array
from compute.errors import NotComputed
from compute.forward_context import ForwardContext, forward
from compute.layers.functions import fold_around_axis, softmax, softplus
from params.net.rules.loss import normalization_of
from params.schema.declarations.activation import SoftmaxParameter
from params.schema.declarations.loss import (
    ContrastiveLossParameter,
    DistanceCalculation,
    HingeLossParameter,
    InfogainLossParameter,
    LossParameter,
    Norm,
    NormalizationMode,
    SmoothL1LossParameter,
)

_LOG_THRESHOLD = 1e-20


def valid_mask(context: ForwardContext, labels: Array, ignored: Sequence[int | None]) -> Array:
    valid = context.xp.ones(labels.shape, bool)
    for label in ignored:
        if label is not None:
            valid = valid & (context.xp.trunc(labels) != label)
    return valid


def bottom_as(context: ForwardContext, slot: int, shape: tuple[int, ...]) -> Array:
    """Reshape a bottom, or refuse. The shape rules accept MyCaffe's other forms of label, so it can fail."""
    if context.bottoms[slot].size != prod(shape):
        context.refuse(
            f"{context.layer.bottoms[slot]} must hold {prod(shape)} values, not {context.bottoms[slot].size}"
        )
    return context.bottoms[slot].reshape(shape)


def class_labels(context: ForwardContext, scores: Array, ignored: int | None = None) -> tuple[Array, Array]:
    """For scores of items × classes × positions: each position's label, and whether it is valid."""
    items, classes, positions = scores.shape
    labels = bottom_as(context, 1, (items, 1, positions))
    valid = valid_mask(context, labels, [ignored])
    return context.indices(context.xp.where(valid, labels, 0), classes, "label"), valid


def normalized_loss(context: ForwardContext, losses: Array, valid: Array) -> Array:
    """Sum the valid losses and divide as loss_param says. The first axis of `losses` is the batch."""
    xp = context.xp
    fixed = {
        NormalizationMode.FULL: losses.size,
        NormalizationMode.BATCH_SIZE: len(losses),
        NormalizationMode.NONE: 1,
    }
    divisor = fixed.get(normalization_of(context.layer)) or xp.maximum(valid.sum(), 1).astype(np.float32)
    return xp.where(valid, losses, 0).sum() / divisor


def class_scores(context: ForwardContext, axis: int) -> Array:
    """The first bottom as items × classes × positions, where the classes lie along `axis`."""
    if not -context.bottom.ndim <= axis < context.bottom.ndim:
        context.refuse(f"{context.layer.bottoms[0]} has no axis {axis}")
    return fold_around_axis(context.bottom, axis)


@forward("SoftmaxWithLoss")
def softmax_loss(context: ForwardContext) -> list[Array]:
    settings, xp = context.settings(SoftmaxParameter), context.xp
    context.refuse_changed(settings, "algorithm", "algorithm_train")
    probabilities = softmax(xp, class_scores(context, settings.axis))
    labels, valid = class_labels(context, probabilities, context.settings(LossParameter).ignore_label)
    losses = -xp.log(xp.maximum(xp.take_along_axis(probabilities, labels, 1), FLT_MIN))
    return [normalized_loss(context, losses, valid), probabilities]


@forward("InfogainLoss")
def infogain_loss(context: ForwardContext) -> list[Array]:
    if len(context.bottoms) < 3:
        raise NotComputed("Netwright takes the infogain matrix only from a third bottom, not from a file")
    xp = context.xp
    probabilities = softmax(xp, class_scores(context, context.settings(InfogainLossParameter).axis))
    labels, valid = class_labels(context, probabilities, context.settings(LossParameter).ignore_label)
    gains = bottom_as(context, 2, probabilities.shape[1:2] * 2)[labels[:, 0]].transpose(0, 2, 1)
    losses = -(gains * xp.log(xp.maximum(probabilities, _LOG_THRESHOLD))).sum(1, keepdims=True)
    return [normalized_loss(context, losses, valid), probabilities]


@forward("SigmoidCrossEntropyLoss")
def sigmoid_cross_entropy_loss(context: ForwardContext) -> list[Array]:
    logits = flatten_items(context.bottom)
    targets = bottom_as(context, 1, logits.shape)
    valid = valid_mask(context, targets, [context.settings(LossParameter).ignore_label])
    return [normalized_loss(context, softplus(context.xp, logits) - logits * targets, valid)]


def flatten_items(values: Array) -> Array:
    return values.reshape(prod(values.shape[:1]), -1)


def _differences(context: ForwardContext) -> Array:
    first = flatten_items(context.bottom)
    return first - bottom_as(context, 1, first.shape)


@forward("EuclideanLoss")
def euclidean_loss(context: ForwardContext) -> list[Array]:
    differences = _differences(context)
    return [(differences * differences).sum() / (2 * len(differences))]


@forward("SmoothL1Loss")
def smooth_l1_loss(context: ForwardContext) -> list[Array]:
    """A third bottom weights the differences, and a fourth the losses."""
    xp, steepness = context.xp, context.settings(SmoothL1LossParameter).sigma ** 2
    differences = _differences(context)
    inside = bottom_as(context, 2, differences.shape) if len(context.bottoms) > 2 else 1
    outside = bottom_as(context, 3, differences.shape) if len(context.bottoms) > 3 else 1
    sizes = xp.abs(differences * inside)
    corner = 1 / steepness if steepness else np.inf
    losses = xp.where(sizes < corner, sizes * sizes * steepness / 2, sizes - corner / 2)
    return [(losses * outside).sum() / len(differences)]


@forward("MultinomialLogisticLoss")
def multinomial_logistic_loss(context: ForwardContext) -> list[Array]:
    xp, probabilities = context.xp, flatten_items(context.bottom)[..., None]
    labels, _ = class_labels(context, probabilities)
    return [-xp.log(xp.maximum(xp.take_along_axis(probabilities, labels, 1), _LOG_THRESHOLD)).mean()]


@forward("HingeLoss")
def hinge_loss(context: ForwardContext) -> list[Array]:
    xp, scores = context.xp, flatten_items(context.bottom)
    items, classes = scores.shape
    labels = context.indices(context.bottoms[1].ravel()[:items], classes, "label")
    violations = xp.maximum(1 + xp.where(labels[:, None] == xp.arange(classes), -scores, scores), 0)
    if context.settings(HingeLossParameter).norm is Norm.L2:
        violations = violations * violations
    return [violations.sum() / items]


@forward("ContrastiveLoss")
def contrastive_loss(context: ForwardContext) -> list[Array]:
    """MyCaffe's second top is 1 for a similar pair within the margin, and for any other pair outside it."""
    settings, xp = context.settings(ContrastiveLossParameter), context.xp
    if len(context.bottoms) > 3:  # without centroids the setting does nothing
        context.refuse_changed(settings, "centroid_learning")
    differences = _differences(context)
    similar = _similar_pairs(context, len(differences))
    is_manhattan = settings.distance_calculation is DistanceCalculation.MANHATTAN
    sums = (abs(differences) if is_manhattan else differences * differences).sum(1)
    sums = xp.where(similar, sums * settings.matching_distance_scale, sums)
    if settings.legacy_version or is_manhattan:
        slack = settings.margin - sums
        apart = xp.maximum(slack, 0)
    else:
        slack = settings.margin - xp.sqrt(sums)
        apart = xp.maximum(slack, 0) ** 2
    loss = xp.where(similar, sums, apart).mean() / 2
    return [loss, (slack >= 0) == similar] if settings.output_matches else [loss]


def _similar_pairs(context: ForwardContext, pairs: int) -> Array:
    """MyCaffe also takes the items' own labels in place of one flag for a pair."""
    labels = flatten_items(context.bottoms[2])
    if context.mycaffe and len(labels) == pairs and labels.shape[1] > 1:
        return (labels == labels[:, :1]).all(1)
    flags = bottom_as(context, 2, (pairs,))
    return (flags if context.mycaffe else context.xp.trunc(flags)) != 0
