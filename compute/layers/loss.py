"""Losses. A loss top is not multiplied by its loss_weight, as in Caffe."""

from collections.abc import Sequence
from math import prod

import numpy as np

from compute.arrays import FLT_MIN, Array
from compute.engine.forward_context import ForwardContext, forward
from compute.layers.functions import around, softmax, softplus
from params.net.rules.loss import normalization_of
from params.schema.declarations.activation import SoftmaxParameter
from params.schema.declarations.loss import (
    ContrastiveLossParameter,
    HingeLossParameter,
    InfogainLossParameter,
    LossParameter,
    Norm,
    NormalizationMode,
    SmoothL1LossParameter,
)

_LOG_THRESHOLD = 1e-20


def _counted(context: ForwardContext, labels: Array, ignored: Sequence[int | None]) -> Array:
    counted = context.xp.ones(labels.shape, bool)
    for label in ignored:
        if label is not None:
            counted = counted & (context.xp.trunc(labels) != label)
    return counted


def _matching(context: ForwardContext, slot: int, shape: tuple[int, ...]) -> Array:
    """A bottom in this shape. MyCaffe takes further forms of label, which the shape rules let pass."""
    if context.bottoms[slot].size != prod(shape):
        context.refuse(
            f"{context.layer.bottoms[slot]} must hold {prod(shape)} values, not {context.bottoms[slot].size}"
        )
    return context.bottoms[slot].reshape(shape)


def class_labels(context: ForwardContext, scores: Array, *ignored: int | None) -> tuple[Array, Array]:
    """For scores of items × classes × places: each place's class, and whether it counts."""
    items, classes, places = scores.shape
    labels = _matching(context, 1, (items, 1, places))
    counted = _counted(context, labels, ignored)
    return context.indices(context.xp.where(counted, labels, 0), classes, "label"), counted


def _normalized(context: ForwardContext, losses: Array, counted: Array) -> Array:
    """The sum of the losses that count, divided as loss_param says. Their first axis is the batch."""
    xp = context.xp
    fixed = {
        NormalizationMode.FULL: losses.size,
        NormalizationMode.BATCH_SIZE: len(losses),
        NormalizationMode.NONE: 1,
    }
    divisor = fixed.get(normalization_of(context.layer)) or xp.maximum(counted.sum(), 1).astype(np.float32)
    return xp.where(counted, losses, 0).sum() / divisor


def class_scores(context: ForwardContext, axis: int) -> Array:
    if not -context.bottom.ndim <= axis < context.bottom.ndim:
        context.refuse(f"{context.layer.bottoms[0]} has no axis {axis}")
    return around(context.bottom, axis)


@forward("SoftmaxWithLoss")
def softmax_loss(context: ForwardContext) -> list[Array]:
    settings, xp = context.settings(SoftmaxParameter), context.xp
    context.refuse_changed(settings, "algorithm", "algorithm_train")
    chances = softmax(xp, class_scores(context, settings.axis))
    labels, counted = class_labels(context, chances, context.settings(LossParameter).ignore_label)
    losses = -xp.log(xp.maximum(xp.take_along_axis(chances, labels, 1), FLT_MIN))
    return [_normalized(context, losses, counted), chances]


@forward("InfogainLoss")
def infogain_loss(context: ForwardContext) -> list[Array]:
    if len(context.bottoms) < 3:
        context.refuse(
            "Netwright opens no file that a net names, so give the matrix of source as a third bottom"
        )
    xp = context.xp
    chances = softmax(xp, class_scores(context, context.settings(InfogainLossParameter).axis))
    labels, counted = class_labels(context, chances, context.settings(LossParameter).ignore_label)
    gains = _matching(context, 2, chances.shape[1:2] * 2)[labels[:, 0]].transpose(0, 2, 1)
    losses = -(gains * xp.log(xp.maximum(chances, _LOG_THRESHOLD))).sum(1, keepdims=True)
    return [_normalized(context, losses, counted), chances]


@forward("SigmoidCrossEntropyLoss")
def sigmoid_cross_entropy_loss(context: ForwardContext) -> list[Array]:
    logits = _by_item(context.bottom)
    targets = _matching(context, 1, logits.shape)
    counted = _counted(context, targets, [context.settings(LossParameter).ignore_label])
    return [_normalized(context, softplus(context.xp, logits) - logits * targets, counted)]


def _by_item(values: Array) -> Array:
    return values.reshape(prod(values.shape[:1]), -1)


def _differences(context: ForwardContext) -> Array:
    first = _by_item(context.bottom)
    return first - _matching(context, 1, first.shape)


@forward("EuclideanLoss")
def euclidean_loss(context: ForwardContext) -> list[Array]:
    differences = _differences(context)
    return [(differences * differences).sum() / (2 * len(differences))]


@forward("SmoothL1Loss")
def smooth_l1_loss(context: ForwardContext) -> list[Array]:
    """A third bottom weights the differences, and a fourth the losses."""
    xp, steepness = context.xp, context.settings(SmoothL1LossParameter).sigma ** 2
    differences = _differences(context)
    inside, outside, *_ = (
        *(_matching(context, slot, differences.shape) for slot in range(2, len(context.bottoms))),
        1,
        1,
    )
    sizes = xp.abs(differences * inside)
    corner = 1 / steepness if steepness else np.inf
    losses = xp.where(sizes < corner, sizes * sizes * steepness / 2, sizes - corner / 2)
    return [(losses * outside).sum() / len(differences)]


@forward("MultinomialLogisticLoss")
def multinomial_logistic_loss(context: ForwardContext) -> list[Array]:
    xp, chances = context.xp, _by_item(context.bottom)[..., None]
    labels, _ = class_labels(context, chances)
    return [-xp.log(xp.maximum(xp.take_along_axis(chances, labels, 1), _LOG_THRESHOLD)).mean()]


@forward("HingeLoss")
def hinge_loss(context: ForwardContext) -> list[Array]:
    xp, scores = context.xp, _by_item(context.bottom)
    items, classes = scores.shape
    labels = context.indices(context.bottoms[1].ravel()[:items], classes, "label")
    misses = xp.maximum(1 + xp.where(labels[:, None] == xp.arange(classes), -scores, scores), 0)
    return [
        (misses * misses if context.settings(HingeLossParameter).norm is Norm.L2 else misses).sum() / items
    ]


@forward("ContrastiveLoss")
def contrastive_loss(context: ForwardContext) -> list[Array]:
    settings, xp = context.settings(ContrastiveLossParameter), context.xp
    context.refuse_changed(
        settings, "distance_calculation", "matching_distance_scale", "centroid_learning", "output_matches"
    )
    differences = _differences(context)
    squares = (differences * differences).sum(1)
    labels = _by_item(context.bottoms[2])
    if context.mycaffe and labels.shape == (len(squares), 2):  # each item's own label
        alike = labels[:, 0] == labels[:, 1]
    else:
        alike = xp.trunc(_matching(context, 2, squares.shape)) != 0
    if settings.legacy_version:
        apart = xp.maximum(settings.margin - squares, 0)
    else:
        apart = xp.maximum(settings.margin - xp.sqrt(squares), 0) ** 2
    return [xp.where(alike, squares, apart).mean() / 2]
